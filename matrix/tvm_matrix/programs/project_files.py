"""This module packs the files of a project whose tests are to run, so that equal files give equal bytes."""

import io
import os
import stat
import tomllib
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tvm_matrix.errors import BadInput
from tvm_matrix.files import cache_folder
from tvm_matrix.model import Weights
from tvm_matrix.names.files import is_foreign
from tvm_matrix.store import weights
from tvm_matrix.store.output_folder import LIST_FILE
from tvm_matrix.typed_toml import read_text

# Each test gets a copy of its own.
MOST_BYTES = 256 << 20
_CONFIGS = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_MARKS_OF_A_ROOT = (*_CONFIGS, "setup.py", ".git")
_MARKS_OF_RESULTS = (LIST_FILE, "observations.jsonl.zst")
# The build is the TVM under test, whichever one the project asks for.
_TVMS = ("tvm", "apache-tvm", "tlcpack", "mlc-ai", "xtc-tvm", "hhb-tvm")
_SOURCE_FOLDERS = ("src", "python")


class PackedProject(NamedTuple):
    files: Weights
    # These are paths within the archive.
    root: str
    import_roots: tuple[str, ...]
    # What the folders of --with say that they need.
    requirements: tuple[str, ...]


def root_of(paths: Sequence[Path], folders: Sequence[Path]) -> Path:
    """Finds the folder that holds the tests with their configuration, much as pytest finds its rootdir."""
    common = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    above = [common, *common.parents]
    root = next((one for one in above if any((one / mark).exists() for mark in _MARKS_OF_A_ROOT)), None)
    if root is None or root == Path.home():
        root = common
        while root != root.parent and any(
            (root.parent / one).exists() for one in ("conftest.py", "__init__.py")
        ):
            root = root.parent
    return min((one for one in (root, *folders) if root.is_relative_to(one)), key=lambda one: len(one.parts))


def pack(root: Path, folders: Sequence[Path]) -> PackedProject:
    """`folders` are those of --with, whose packages the tests may import."""
    # The folder's own name would make the digest differ between checkouts, but a package needs it.
    top = f"project/{root.name}" if (root / "__init__.py").exists() else "project"
    files = {f"{top}/{name}": path for name, path in _files_in(root)}
    made: dict[str, str] = {}
    import_roots, requirements = list[str](), list[str]()
    for number, folder in enumerate(folders):
        if folder.is_relative_to(root):
            place = os.path.normpath(f"{top}/{folder.relative_to(root)}")
        else:
            place = f"with-{number}/{folder.name}"
            files |= {f"{place}/{name}": path for name, path in _files_in(folder)}
        inner = [f"{place}/{name}" for name in _SOURCE_FOLDERS if (folder / name).is_dir()]
        import_roots += [os.path.dirname(place)] if (folder / "__init__.py").exists() else [*inner, place]
        about = _declared(folder)
        requirements += _requirements(about, folder)
        made |= _metadata(about)
    data = _zipped(files, made, root)
    import_roots += ["metadata"] if made else []
    return PackedProject(
        Weights(name=weights.keep([data]), size=len(data)), top, (*import_roots,), (*requirements,)
    )


def _files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    def refuse(error: OSError) -> None:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not _stays_behind(Path(parent, name))]
        for path in (Path(parent, name) for name in names if name in _CONFIGS or not name.startswith(".")):
            if path.is_file():
                yield path.relative_to(folder).as_posix(), path


def _stays_behind(folder: Path) -> bool:
    real = folder.resolve()
    is_a_loop = folder.is_symlink() and (
        folder.parent.resolve().is_relative_to(real) or real in map(Path.resolve, folder.parents)
    )
    is_ours = real == cache_folder().resolve() or any((folder / mark).exists() for mark in _MARKS_OF_RESULTS)
    return is_a_loop or is_ours or folder.name == "__pycache__" or is_foreign(folder)


def _zipped(files: dict[str, Path], made: dict[str, str], root: Path) -> bytes:
    def entry(name: str, mode: int) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(name)
        info.external_attr = (0o755 if mode & stat.S_IXUSR else 0o644) << 16
        return info

    stream = io.BytesIO()
    try:
        found = {name: path.stat() for name, path in sorted(files.items())}
        if sum(one.st_size for one in found.values()) > MOST_BYTES:
            largest = files[max(found, key=lambda name: found[name].st_size)]
            raise BadInput(
                f"{root} holds over {MOST_BYTES >> 20} MiB, the limit. Its largest file is {largest}."
            )
        with zipfile.ZipFile(stream, "w") as packed:
            for name, status in found.items():
                packed.writestr(entry(name, status.st_mode), files[name].read_bytes())
            for name, text in made.items():
                packed.writestr(entry(name, 0), text)
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}") from error
    except UnicodeError as error:
        raise BadInput(f"{root} has a file whose name is not UTF-8: {error}") from error
    return stream.getvalue()


def _declared(folder: Path) -> dict[str, Any]:
    file = folder / "pyproject.toml"
    try:
        about = tomllib.loads(read_text(file)).get("project", {}) if file.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{file} is not valid TOML: {error}") from error
    return about if isinstance(about, dict) else {}


def _requirements(about: dict[str, Any], folder: Path) -> Iterator[str]:
    for text in about.get("dependencies", ()):
        try:
            requirement = Requirement(str(text))
        except InvalidRequirement as error:
            raise BadInput(f"{folder / 'pyproject.toml'}: '{text}' is not a requirement") from error
        is_tvm = any(f"{canonicalize_name(requirement.name)}-".startswith(f"{one}-") for one in _TVMS)
        # One that is not of the index is left out, and a test that needs it then says so.
        if not (is_tvm or requirement.url):
            yield str(requirement)


def _metadata(about: dict[str, Any]) -> dict[str, str]:
    """The package is not built, so this gives `importlib.metadata` its version, and pytest its plugins."""
    if "name" not in about:
        return {}
    name, version = canonicalize_name(str(about["name"])).replace("-", "_"), about.get("version", "0")
    plugins = about.get("entry-points", {}).get("pytest11", {})
    folder = f"metadata/{name}-0.dist-info"
    return {
        f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: {about['name']}\nVersion: {version}\n",
        f"{folder}/entry_points.txt": "[pytest11]\n"
        + "".join(f"{key} = {to}\n" for key, to in plugins.items()),
    }
