"""Checks the simulator's C++: its format, its lint, and its tests under the sanitisers. Needs g++.

`nox -s simulator` runs this. Arguments go to pytest.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tvm_matrix.simulator.build import DRIVER, LANGUAGE, SOURCES, UNITS, WARNINGS, unit_text

PROCESSOR = "-march=x86-64-v3"
SANITISERS = ("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")
# A second compiler gives a second opinion, though it does not know Clang's hints about loops.
GXX = ("g++", *LANGUAGE, *WARNINGS, "-Wno-unknown-pragmas", "-D_GLIBCXX_ASSERTIONS", PROCESSOR, *SANITISERS)
TIDY = ("clang-tidy", "--quiet", f"--config-file={SOURCES / '.clang-tidy'}")


def run_all(*commands):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if any(list(pool.map(subprocess.call, commands))):
            sys.exit(1)


def library(name):
    return subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()


def check(work):
    units = [work / f"{folders[0]}.cpp" for folders, _ in UNITS]
    for unit, (folders, _) in zip(units, UNITS, strict=True):
        unit.write_text(unit_text(folders))
    run_all(
        ["clang-format", "--dry-run", "--Werror", *SOURCES.rglob("*.h"), *SOURCES.rglob("*.cpp")],
        *([*GXX, "-g1", "-fPIC", "-c", unit, "-o", unit.with_suffix(".o")] for unit in units),
        *([*TIDY, unit, "--", *LANGUAGE, PROCESSOR] for unit in units),
        [*TIDY, SOURCES / "runtime" / "cudart.cpp", "--", *LANGUAGE, "-DTOOLKIT=13000"],
    )
    run_all([*GXX, "-shared", f"-Wl,-soname,{DRIVER}", *work.glob("*.o"), "-o", work / DRIVER])
    sanitised = {
        "SIMULATOR_DRIVER": str(work / DRIVER),
        # Python is not sanitised itself. It leaks by design, and one test crashes it on purpose.
        "LD_PRELOAD": f"{library('libasan.so')} {library('libstdc++.so')}",
        "ASAN_OPTIONS": "detect_leaks=0:handle_segv=0",
    }
    # A sanitiser's report ends the process, so pytest must not be holding on to it.
    command = [sys.executable, "-m", "pytest", "--quiet", "--capture=sys", "-m", "not tvm", "tests/simulator"]
    return subprocess.call([*command, *sys.argv[1:]], env=os.environ | sanitised)


with tempfile.TemporaryDirectory() as folder:
    sys.exit(check(Path(folder)))
