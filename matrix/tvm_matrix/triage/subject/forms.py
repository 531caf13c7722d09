"""Turns whatever the user brought into plain files: binary or text models, scripts and PyTorch modules."""

import ast
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import onnx
from google.protobuf.message import DecodeError

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Case
from tvm_matrix.suites.freeze import read_source
from tvm_matrix.triage.subject import archives, from_conformance, issue_text, model_text, other_files
from tvm_matrix.triage.subject.script_source import imported_modules, is_module, mentions
from tvm_matrix.typed_toml import read_text

MAX_PROGRAMS = 200
_MAX_NESTING = 2
_MODEL_TEXTS = (".onnxtxt", ".onnxtext", ".textproto", ".txtpb", ".pbtxt", ".prototxt", ".onnxjson")
# In a folder, a file with one of these names is more often something else, and is passed over in silence.
_MAYBE = (".txt", ".json", ".md", ".markdown", ".ipynb")


class Brought(NamedTuple):
    kind: Literal["model", "script", "module"]
    path: Path
    # What the user would call it, and the argument that brings it again.
    title: str
    argument: Path
    # Names its case.
    name: str
    # Holds the files that may go with it.
    folder: Path
    # It came in an archive, all of whose files go with it.
    packed: bool = False
    inputs: Path | None = None
    # The case of the conformance suite that it was written from.
    test: Case | None = None


class Forms:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        # Files of a folder or an archive that could not be used, and why.
        self.left_out: list[str] = []

    def read(self, paths: Sequence[Path]) -> list[Brought]:
        found = [item for path in dict.fromkeys(paths) for item in self._read(path, 0)]
        if len(found) > MAX_PROGRAMS:
            raise BadInput(f"That makes {len(found)} models and scripts, and the limit is {MAX_PROGRAMS}.")
        taken: set[str] = set()
        for index, item in enumerate(found):
            names = (item.name + f"-{number}" * (number > 1) for number in range(1, len(found) + 2))
            found[index] = item._replace(name=next(name for name in names if name.lower() not in taken))
            taken.add(found[index].name.lower())
        return found

    def _read(self, path: Path, nesting: int) -> list[Brought]:
        name = path.name.lower()
        if path.is_dir():
            return self._folder(path, nesting)
        if from_conformance.is_test_id(path):
            test, model = from_conformance.find_test(path.as_posix()), self._new(path, ".onnx")
            inputs = from_conformance.write_test(test, model)
            return [_brought("model", model, path)._replace(inputs=inputs, test=test)]
        if not path.is_file():
            hint = " Save the issue's text in a .md file." * str(path).startswith(("http:", "https:"))
            raise BadInput(
                f"{path}: {'not a plain file' if path.exists() else 'No such file or directory'}.{hint}"
            )
        try:
            other_files.refuse(path)
            if name.endswith(archives.SUFFIXES):
                return self._archive(path, nesting)
            if name.endswith(".py"):
                return [_python(path, path, read_source(path))]
            if name.endswith(".onnx") and not other_files.is_text(path):
                return [_brought("model", path, path)]
            return self._text(path) if other_files.is_text(path) else [self._binary(path)]
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from error

    def _binary(self, path: Path) -> Brought:
        """A model under another name, as GitHub makes people attach it, or else text in another encoding."""
        try:
            whole = bool(onnx.load(path, format="protobuf", load_external_data=False).graph.output)
        except DecodeError:
            whole = False
        if whole and path.suffix.lower() in (".txt", *_MODEL_TEXTS):
            return _brought("model", Path(shutil.copyfile(path, self._new(path, ".onnx"))), path)
        if whole:
            return _brought("model", path, path)
        if path.suffix.lower() in (*_MAYBE, *_MODEL_TEXTS):
            raise BadInput(
                f"{path}: neither a whole ONNX model nor UTF-8 text. If it is text, save it as UTF-8."
            )
        hint = " If it holds a tensor, give it with --inputs." * (path.suffix.lower() == ".pb")
        raise BadInput(f"{path}: not an ONNX model, a script, an issue's text or an archive.{hint}")

    def _text(self, path: Path) -> list[Brought]:
        text = read_text(path)
        if path.suffix.lower() == ".ipynb":
            try:
                return [self._script(path, issue_text.in_notebook(text))]
            except ValueError as error:
                raise BadInput(f"{path}: not a readable notebook: {error}") from error
        if path.name.lower().endswith(".py.txt"):
            return [self._script(path, read_source(path))]
        try:
            if model := model_text.parse(text):
                return [self._model(path, model)]
        except model_text.Unreadable as error:
            raise BadInput(f"{path}: {error}") from error
        found = issue_text.in_markdown(text)
        brought = [self._script(path, source) for source in found.scripts]
        brought += [self._model(path, model) for model in found.models]
        if not brought:
            raise BadInput(
                f"{path}: {next(iter(found.problems), 'its text holds no script and no ONNX model')}"
            )
        self.left_out += [f"A block of {path}: {problem}" for problem in found.problems]
        if len(brought) == 1:
            return brought
        return [item._replace(title=f"{item.title}, block {n}") for n, item in enumerate(brought, 1)]

    def _script(self, origin: Path, source: str) -> Brought:
        (path := self._new(origin, ".py")).write_text(source, encoding="utf-8")
        try:
            return _python(path, origin, read_source(path))
        except BadInput as error:
            raise BadInput(str(error).replace(str(path), str(origin))) from error

    def _model(self, origin: Path, model: onnx.ModelProto) -> Brought:
        (path := self._new(origin, ".onnx")).write_bytes(model.SerializeToString())
        return _brought("model", path, origin)

    def _new(self, origin: Path, suffix: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch), _stem(origin) + suffix)

    def _archive(self, path: Path, nesting: int) -> list[Brought]:
        if nesting >= _MAX_NESTING:
            raise BadInput(f"{path}: archives are nested more than {_MAX_NESTING} deep")
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        archives.unpack(path, folder)
        members, earlier = list(folder.iterdir()), len(self.left_out)
        try:
            found = self._read(members[0] if len(members) == 1 else folder, nesting + 1)
        except BadInput as error:
            raise BadInput(str(error).replace(str(folder), str(path))) from error
        self.left_out[earlier:] = [text.replace(str(folder), str(path)) for text in self.left_out[earlier:]]
        sources = [read_text(item.path) for item in found if item.kind == "script"]
        # A model that a script loads is lifted out of that script, with its inputs.
        found = [
            item
            for item in found
            if not any(item.kind == "model" and item.argument.name in s for s in sources)
        ]
        return [
            item._replace(
                title=path.name if len(found) == 1 else f"{path.name}/{item.title}",
                argument=path,
                name=_stem(path) if len(found) == 1 else item.name,
                packed=True,
            )
            for item in found
        ]

    def _folder(self, folder: Path, nesting: int) -> list[Brought]:
        found, problems = [], []
        for path in _candidates(folder):
            try:
                items = self._read(path, nesting)
            except BadInput as error:
                if not path.name.lower().endswith(_MAYBE):
                    problems.append(str(error))
                continue
            place = path.parent.relative_to(folder)
            data = path.with_name("test_data_set_0")
            for item in items:
                inputs = item.inputs or (data if item.kind == "model" and data.is_dir() else None)
                found.append(item._replace(title=(place / item.title).as_posix(), inputs=inputs))
        trees = {item: ast.parse(read_text(item.path)) for item in found if item.kind == "script"}
        helpers = {
            item.path.parent / f"{name}.py"
            for item, tree in trees.items()
            for name in imported_modules(tree)
            if name != item.path.stem
        }
        found = [
            item
            for item in found
            if item not in trees or (item.path not in helpers and mentions(trees[item], item.path.parent))
        ]
        if not found:
            raise BadInput(
                problems[0] if problems else f"{folder}: it holds no ONNX model and no script for TVM"
            )
        self.left_out += problems
        return found


def _candidates(folder: Path) -> Iterator[Path]:
    suffixes = (".onnx", ".py", *_MODEL_TEXTS, *_MAYBE, *archives.SUFFIXES)
    for parent, folders, names in os.walk(folder):
        # Not into what a run of ours or an installer wrote.
        if parent != str(folder) and not {"results.json", "pyvenv.cfg"}.isdisjoint(names):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        # A README's examples are no report.
        names = [name for name in sorted(names) if not name.lower().startswith((".", "readme"))]
        yield from (Path(parent, name) for name in names if name.lower().endswith(suffixes))


def _python(path: Path, origin: Path, source: str) -> Brought:
    return _brought("module" if is_module(ast.parse(source)) else "script", path, origin)


def _brought(kind: Literal["model", "script", "module"], path: Path, origin: Path) -> Brought:
    return Brought(kind, path, origin.name, origin, case_name(origin), origin.parent)


def case_name(path: Path) -> str:
    # The programs of case folders all have the same name.
    name = path.absolute().parent.name if _stem(path) in ("model", "script", "module") else _stem(path)
    return re.sub(r"[^\w.-]+", "-", name).strip("-.") or "file"


def _stem(path: Path) -> str:
    return re.sub(r"(?i)(\.(onnx|py|tar|onnxtxt|txt|json))+$", "", path.stem) or path.stem
