"""This module tells, without running a script, what it imports and which files go with it."""

import ast
import base64
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.programs.case_folder import read_source

MAX_FILES_BYTES = 512 * 2**20
# Files of a kind that the script names go with it too, smallest first, up to these limits.
_MAX_UNNAMED_BYTES, _MAX_UNNAMED_FILES = 8 * 2**20, 200


def imported_modules(tree: ast.AST) -> set[str]:
    return {path.partition(".")[0] for path in _imported_paths(tree)}


def words_of_tvm(tree: ast.AST) -> set[str]:
    """Returns the names in a script's imports of TVM, and the attributes that it takes from tvm."""
    words = {word for path in _imported_paths(tree) if path.startswith("tvm") for word in path.split(".")}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "tvm":
            words.add(node.attr)
    return words | {"relay"} if "tvmc" in words else words


def with_helpers(tree: ast.Module, folder: Path) -> ast.Module:
    """Returns the script's statements, followed by those of the modules beside it that it imports."""
    trees, seen = [tree], {"tvm", "onnx", "torch", "numpy"}
    for found in trees:
        for name in sorted(imported_modules(found) - seen):
            seen.add(name)
            if (folder / f"{name}.py").is_file():
                trees.append(ast.parse(read_source(folder / f"{name}.py")))
    return ast.Module([statement for found in trees for statement in found.body], [])


def mentions(tree: ast.Module, folder: Path) -> bool:
    """Whether it imports TVM, or may write a model for it."""
    whole = with_helpers(tree, folder)
    writes = any(
        getattr(node, "attr", "") in ("save", "save_model", "export", "SerializeToString")
        for node in ast.walk(whole)
    )
    return bool(words_of_tvm(whole)) or (writes and not imported_modules(whole).isdisjoint(("onnx", "torch")))


def files_beside(script: Path, tree: ast.Module, folder: Path, everything: bool) -> dict[str, Path]:
    """Returns the files that go with a script, by their paths from `folder`. Hidden ones stay behind."""
    texts = {
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    named = {part for text in texts if len(text) < 500 for part in text.replace("\\", "/").split("/")}
    modules = imported_modules(tree) - {"tvm", "onnx", "torch", "numpy"}
    named |= modules | {f"{name}.py" for name in modules}
    if any(isinstance(node, ast.FunctionDef) and node.name.startswith("test") for node in ast.walk(tree)):
        named.add("conftest.py")
    entries = [entry for entry in sorted(folder.iterdir()) if entry.name[0] != "." and entry != script]
    models = tuple(entry.stem for entry in entries if entry.suffix == ".onnx" and entry.name in named)
    wanted: list[Path] = []
    others = []
    for entry in entries:
        weights = entry.name.startswith(models) and entry.name.endswith(("data", ".bin", ".weights"))
        if everything or entry.name in named or weights:
            wanted += _files_in(entry)
        elif entry.suffix and entry.is_file():
            others.append(entry)
    if sum(path.stat().st_size for path in wanted) > MAX_FILES_BYTES:
        largest = max(wanted, key=lambda path: path.stat().st_size)
        raise BadInput(
            f"{script}: the files that go with it pass the limit of {MAX_FILES_BYTES >> 20} MiB. "
            f"The largest is {largest.name}. A model can be tried without its script."
        )
    # A script may work out a name as it runs, but it has to spell the suffix.
    others = [path for path in others if any(text.endswith(path.suffix) for text in texts)]
    room = _MAX_UNNAMED_BYTES
    for path in sorted(others, key=lambda path: path.stat().st_size)[:_MAX_UNNAMED_FILES]:
        if (room := room - path.stat().st_size) >= 0:
            wanted.append(path)
    return {path.relative_to(folder).as_posix(): path for path in wanted}


def imported_from(folder: Path, sources: Iterable[str]) -> dict[str, str]:
    """Returns, in base64, a folder's modules and whole packages that the sources import, even indirectly."""
    found: dict[str, str] = {}
    trees, seen = [ast.parse(source) for source in sources], {"tvm", "onnx", "torch", "numpy", "casekit"}
    for tree in trees:
        for name in sorted(imported_modules(tree) - seen):
            seen.add(name)
            for path in (*_files_in(folder / f"{name}.py"), *_files_in(folder / name)):
                try:
                    found[path.relative_to(folder).as_posix()] = base64.b64encode(path.read_bytes()).decode()
                except OSError as error:
                    raise BadInput(f"{path}: {error.strerror}") from error
                trees += [ast.parse(read_source(path))] if path.suffix == ".py" else []
    return found


def _files_in(entry: Path) -> Iterator[Path]:
    if entry.is_file():
        yield entry
    for parent, folders, names in os.walk(entry):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__pycache__")
        yield from (
            path for name in sorted(names) if name[0] != "." and (path := Path(parent, name)).is_file()
        )


def _imported_paths(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            yield from (f"{package}.{alias.name}".lstrip(".") for alias in node.names)
