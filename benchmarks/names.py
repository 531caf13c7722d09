"""Whether the inventories of Python names agree with importing, and how fast `scan` reads."""

import argparse
import json
import random
import resource
import subprocess
import sys
import time
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend, LocalEnvironment
from tvm_matrix.names.builds import names_of
from tvm_matrix.names.files import project_files
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.places import places
from tvm_matrix.names.shipped import releases
from tvm_matrix.probe.runnable_modules import is_program

DRIVER = Path(__file__).with_name("names_driver.py")
MODULES, NAMES, EACH_KIND, LINES = 40, 600, 200, 100_000
ALWAYS = [
    "tvm",
    "tvm.relax",
    "tvm.te",
    "tvm.script.tir",
    "tvm.script.tirx",
    "tvm.script.relax",
    "tvm.script.ir",
]


def modules_of(installed: LocalEnvironment) -> dict[str, bool]:
    """Each module's name, from the files, and whether importing it would run a program."""
    (root,) = installed.python.parent.parent.glob("lib/*/site-packages/tvm")
    found = {}
    for path in root.rglob("*.py"):
        parts = path.relative_to(root.parent).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        bundled = len(parts) > 2 and not (root / parts[1] / "__init__.py").exists()
        found[name] = bundled or "__main__" in parts or is_program(name, path.read_bytes())
    return found


def ask(id: str, names: list[str], chance: random.Random, modules: int = MODULES) -> dict:
    installed = LocalBackend().provision(catalog()[id], None, print)
    assert isinstance(installed, LocalEnvironment)
    files = modules_of(installed)
    programs = tuple(f"{name}." for name, runs in files.items() if runs)
    public = sorted(name for name in files if "._" not in name and not f"{name}.".startswith(programs))
    asked = {
        "modules": ALWAYS + chance.sample(public, modules),
        "names": [name for name in names if not f"{name}.".startswith(programs)],
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "asked.json")
        path.write_text(json.dumps(asked))
        env = {**installed.env, "HOME": folder}
        command = [installed.python, "-I", DRIVER, path]
        done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr[-3000:])
        return json.loads(path.read_text())


def found_by_importing(id: str, chance: random.Random) -> list[str]:
    """As many of each kind, or methods would be nearly all."""
    by_kind: dict[str, list[str]] = {}
    for name, kind in sorted(ask(id, [], chance)["found"].items()):
        by_kind.setdefault(kind, []).append(name)
    return [name for names in by_kind.values() for name in chance.sample(names, min(len(names), EACH_KIND))]


def agreement(id: str, inventories: list[Inventory], found: set[str], chance: random.Random) -> None:
    """An inventory that cannot tell counts as saying no, since `api` then leaves the release out."""
    claimed = {
        name for one in inventories for name in (*places(one).usual.values(), *one.uses) if "._" not in name
    }
    samples = {
        "found by importing any of the builds": chance.sample(sorted(found), min(NAMES, len(found))),
        "claimed by the inventories": chance.sample(sorted(claimed), NAMES // 2),
    }
    answers = ask(id, [name for names in samples.values() for name in names], chance, modules=0)["answers"]
    for inventory, (title, names) in product(inventories, samples.items()):
        truth = {name: answers[name] for name in names if isinstance(answers.get(name), bool)}
        differing = [name for name, there in truth.items() if bool(inventory.has(name)) != there]
        print(f"{id} against the inventory {inventory.id} ({inventory.method}), on names {title}:")
        print(f"  {1 - len(differing) / len(truth):.2%} of {len(truth)} agree; {sum(truth.values())} exist.")
        print("  Differing:", *differing[:12] or ["none"], flush=True)
    failed = Counter(answer for answer in answers.values() if isinstance(answer, str))
    print(f"Left out, since importing them raised: {failed.total()}. {failed.most_common(4)}")


def speed(folder: Path, release: str) -> None:
    """The folder's files, repeated if need be, up to 100,000 lines."""
    sources, lines = [path.read_bytes() for path in project_files([folder]).files], 0
    random.Random(0).shuffle(sources)
    with TemporaryDirectory() as copy:
        for number in range(LINES):
            source = sources[number % len(sources)]
            Path(copy, f"file{number}.py").write_bytes(source)
            if (lines := lines + source.count(b"\n")) >= LINES:
                break
        for options, target in (([], 10), (["--fix"], 60)):
            before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            command = [
                sys.executable,
                "-m",
                "tvm_matrix",
                "scan",
                copy,
                f"--tvm={release}",
                "--json",
                *options,
            ]
            found = json.loads(subprocess.run(command, capture_output=True).stdout)
            wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
            cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            took = f"{wall:.1f} s, {cpu:.1f} s of CPU (target: {target} s)"
            print(f"scan {' '.join(options)}: {lines:,} lines, {len(found):,} findings, {took}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tvm", nargs="*", default=[id for id, build in catalog().items() if build.default])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scan", type=Path, help="Code to time the scan on.")
    parser.add_argument("--also", nargs="*", default=[], help="Other inventories to set against each build.")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    found = {name for id in options.tvm for name in found_by_importing(id, chance)}
    for id in options.tvm:
        inventories = [names_of(one) for one in (id, *options.also)]
        assert all(inventories), "One of these has no inventory of its names."
        agreement(id, list(filter(None, inventories)), found, chance)
    if options.scan:
        speed(options.scan, list(releases())[-1])
