"""Adds our layers to an image. The host downloads them, so a build sees neither network nor credential."""

import contextlib
import os
import re
import shutil
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from docker.types import LogConfig
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import ValidationError

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.config import REPOSITORY
from tvm_matrix.catalog.locks import COMPILER, Lock, resolve, tool_lock
from tvm_matrix.environments import added_packages
from tvm_matrix.environments.containers.building import BuildLog, image_name, staging
from tvm_matrix.environments.containers.channel import NOBODY, output_of
from tvm_matrix.environments.containers.container import Container
from tvm_matrix.environments.containers.engine import (
    BUILD_LABEL,
    CONTENT_LABEL,
    OWNER_LABEL,
    PYTHON_LABEL,
    TAG_LABEL,
    Engine,
    Image,
    failing_as,
)
from tvm_matrix.environments.packages import install_conda, unpack_wheels
from tvm_matrix.errors import Broken
from tvm_matrix.files import digest
from tvm_matrix.model import Frozen

# Part of every tag. Raise it when this file would make another image from the same inputs.
RECIPE = 1
HOME = "/opt/tvm-matrix"
OUR_PYTHON = f"{HOME}/env/bin/python"
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Files that can name where a package came from, and so a credential, and large ones that nothing reads.
_LEFT_OUT = re.compile(
    r"/(conda|compiler)/(conda-meta|share/(doc|info|man|locale|terminfo)|lib/terminfo)$"
    r"|\.dist-info/direct_url\.json$"
    r"|/compiler/.*(/sysroot/usr/(share|lib(64)?/(locale|gconv))|/lto1|lto-dump|/lib[a-z]+san\.[a-z.0-9]+)$"
)
# The root is read-only at run time, and without bytecode every probe would compile TVM's Python anew.
_COMPILE = """
import compileall, importlib.util, re, sys
tvm = importlib.util.find_spec("tvm")
for folder in [*sys.argv[1:], *(tvm and tvm.submodule_search_locations or ())]:
    compileall.compile_dir(folder, maxlevels=30, quiet=2, workers=0, rx=re.compile("/tests/"))
"""
_FIND_PYTHON = """
command -v g++ >/dev/null && compiler=true || compiler=false
for python in $2; do command -v "$python" >/dev/null && exec "$python" -c "$1" $compiler; done
echo "{\\"compiler\\": $compiler}"
"""
_DESCRIBE_PYTHON = """
import glob, importlib.util, json, os, re, sys
packages, own = {}, []
for path in [path for entry in sys.path[::-1] for path in glob.glob(glob.escape(entry) + "/*.dist-info")]:
    name, _, version = os.path.basename(path)[: -len(".dist-info")].partition("-")
    name = re.sub("[_.]", "-", name.lower())
    packages[name] = version
    if os.path.exists(path + "/direct_url.json") or re.search("dev|[+]", version):
        own.append(name)
if importlib.util.find_spec("tvm_ffi") and "apache-tvm-ffi" not in packages:
    own.append("apache-tvm-ffi")
found = {"python": sys.executable, "version": "%d.%d" % sys.version_info[:2], "packages": packages}
print("\\n" + json.dumps({**found, "own": own, "compiler": sys.argv[1] == "true"}))
"""


class Contents(Frozen):
    """An image has these already, so they need not be added."""

    compiler: bool
    python: str | None = None
    version: str | None = None
    packages: dict[str, str] = {}
    # Packages that did not come from an index, and that must not be replaced.
    own: frozenset[str] = frozenset()


def examine(engine: Engine, image: Image, interpreters: Sequence[str] = ()) -> Contents:
    command = ["/bin/sh", "-c", _FIND_PYTHON, "sh", _DESCRIBE_PYTHON, " ".join(interpreters)]
    output, errors = output_of(engine, image.id, command)
    try:
        return Contents.model_validate_json(output.strip().rpartition("\n")[2])
    except ValidationError:
        raise Broken(f"Could not examine the image {image.name}:\n{errors}") from None


def add_tools(engine: Engine, parent: Image, tag: str, conda: Lock | None, compiler: bool) -> Image:
    """Add a compiler, and an environment of conda packages that includes Python."""
    path, command = parent.env.get("PATH", _DEFAULT_PATH), ["true"]
    with staging() as folder:
        if compiler:
            install_conda(tool_lock(COMPILER).conda, folder / "compiler", f"{HOME}/compiler")
            path = f"{path}:{HOME}/compiler/bin"
        if conda:
            install_conda(conda.conda, folder / "conda", f"{HOME}/conda")
            path = f"{HOME}/env/bin:{path}"
            venv = f"import venv; venv.create('{HOME}/env', system_site_packages=True, symlinks=True)"
            command = [f"{HOME}/conda/bin/python", "-c", venv + _COMPILE, f"{HOME}/conda/lib"]
        return _extend(engine, parent, tag, {BUILD_LABEL: ""}, folder, {"PATH": path}, command)


def add_locked(
    engine: Engine, tools: Image, tag: str, labels: Mapping[str, str], build: Build, lock: Lock
) -> Image:
    """Add a whole locked environment to an image that has our Python."""
    place = f"env/lib/python{build.python}/site-packages"
    env, command = build.env_with(f"{HOME}/{place}"), [OUR_PYTHON, "-c", _COMPILE, f"{HOME}/{place}"]
    with staging() as folder:
        unpack_wheels(lock, build, build.python, folder / place)
        return _extend(engine, tools, tag, {**labels, PYTHON_LABEL: OUR_PYTHON}, folder, env, command)


def add_missing(
    engine: Engine, parent: Image, tag: str, labels: Mapping[str, str], build: Build, found: Contents
) -> Image:
    """Put the run-time packages that the user's image lacks, or has in a wrong version, before its own."""
    python, version = found.python or OUR_PYTHON, found.version or build.python
    wanted = [text for text in build.requires if canonicalize_name(Requirement(text).name) not in found.own]
    usable = {name: installed for name, installed in found.packages.items() if name not in found.own}
    try:
        lock = resolve(wanted, version, build, prefer=usable)
    except Broken as error:
        if version == build.python:
            raise
        raise Broken(
            f"{error}\nTVM_PYTHON asks for Python {build.python}, but the image has {version}."
        ) from None
    present = {f"{name}=={installed}" for name, installed in usable.items()}
    lock = lock.without(lambda pin: pin in present or pin.partition("==")[0] in found.own)
    packages = f"{HOME}/packages"
    env = build.env_with(packages)
    env["PYTHONPATH"] = f"{packages}:{(parent.env | env).get('PYTHONPATH', '')}".rstrip(":")
    with staging() as folder:
        unpack_wheels(lock, build, version, folder / "packages")
        command = [python, "-c", _COMPILE, packages]
        # This lock was resolved just now, so no tag covers it.
        marks = {PYTHON_LABEL: python, CONTENT_LABEL: digest(labels.get(CONTENT_LABEL), lock.text)}
        return _extend(engine, parent, tag, {**labels, **marks}, folder, env, command)


def add_for_scripts(engine: Engine, parent: Image, tag: str, python: str, packages: Path) -> Image:
    place = f"{HOME}/for-scripts"
    with staging() as folder:
        shutil.copytree(packages, folder / "for-scripts", copy_function=os.link)
        command = [python, "-c", _COMPILE, place]
        return _extend(engine, parent, tag, {}, folder, {added_packages.VARIABLE: place}, command)


def _extend(
    engine: Engine,
    parent: Image,
    tag: str,
    labels: Mapping[str, str],
    folder: Path,
    env: Mapping[str, str],
    command: Sequence[str],
) -> Image:
    """Copy the folder into a container, run the command, and commit.

    A Dockerfile would do the same, but some storage drivers read the whole tree again for each of its lines.
    """
    api, log = engine.api, BuildLog(tag)
    offline = api.create_host_config(network_mode="none", log_config=LogConfig(type="json-file"))
    container = Container(engine)
    with failing_as(f"Could not build {image_name(tag)}"), contextlib.closing(container):
        container.create(parent.id, command, env, offline, user="0")
        with tempfile.TemporaryFile(dir=folder.parent) as files:
            with tarfile.open(fileobj=files, mode="w") as archive:
                archive.add(folder, HOME, filter=_for_anyone)
            files.seek(0)
            api.put_archive(container.name, "/", iter(lambda: files.read(2**20), b""))
        api.start(container.name)
        log.write(piece.decode(errors="replace") for piece in api.logs(container.name, stream=True))
        if api.wait(container.name)["StatusCode"]:
            raise log.failure()
        marks = {**labels, TAG_LABEL: tag, OWNER_LABEL: ""}
        settings = {"Labels": marks, "User": NOBODY, "Entrypoint": [], "Cmd": ["python3"]}
        api.commit(container.name, REPOSITORY, tag, conf=settings)
    return engine.get(image_name(tag))


def _for_anyone(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if _LEFT_OUT.search(entry.name):
        return None
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    entry.mtime = int(entry.mtime)
    return entry
