"""This module finds the programs in whatever the user brought, and puts each in a plain file."""

import ast
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from tvm_matrix.errors import BadInput
from tvm_matrix.model import KIND_TRAITS
from tvm_matrix.names.notebooks import NotANotebook, code_cells
from tvm_matrix.programs.case_folder import read_source
from tvm_matrix.programs.kinds import KINDS, recognise
from tvm_matrix.programs.onnx import model_text
from tvm_matrix.programs.script_source import imported_modules, mentions
from tvm_matrix.programs.subject import Brought, plain_stem
from tvm_matrix.triage.intake import archives, issue_text, onnx_tests, other_files
from tvm_matrix.typed_toml import read_text

MAX_PROGRAMS = 200
_MAX_NESTING = 2
_MODEL_TEXTS = (".onnxtxt", ".onnxtext", ".textproto", ".txtpb", ".pbtxt", ".prototxt", ".onnxjson")
# In a folder, a file with one of these names is more often something else, and is passed over in silence.
_MAYBE = (".txt", ".json", ".md", ".markdown", ".ipynb")


def find_programs(paths: Sequence[Path], scratch: Path) -> tuple[list[Brought], list[str]]:
    """Returns the programs, each under a name of its own, and why other files could not be used."""
    reader = _Reader(scratch)
    found = [item for path in dict.fromkeys(paths) for item in reader.read(path, 0)]
    if len(found) > MAX_PROGRAMS:
        raise BadInput(f"That makes {len(found)} models and scripts, and the limit is {MAX_PROGRAMS}.")
    named: dict[str, Brought] = {}
    for item in found:
        names = (item.name, *(f"{item.name}-{number}" for number in range(2, len(found) + 2)))
        name = next(name for name in names if name.lower() not in named)
        named[name.lower()] = item._replace(name=name)
    return list(named.values()), reader.left_out


class _Reader:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        # Files of a folder or an archive that could not be used, and why.
        self.left_out: list[str] = []

    def read(self, path: Path, nesting: int) -> list[Brought]:
        name = path.name.lower()
        if path.is_dir():
            return self._folder(path, nesting)
        if onnx_tests.is_test_id(path):
            test, model = onnx_tests.find_test(path.as_posix()), self._new(path, ".onnx")
            inputs = onnx_tests.write_test(test, model)
            return [_recognised(model, path)._replace(test_inputs=inputs, test=test)]
        if not path.is_file():
            cause = "not a plain file." if path.exists() else "No such file or directory."
            if str(path).startswith(("http:", "https:")):
                cause += " Save the issue's text in a .md file."
            raise BadInput(f"{path}: {cause}")
        try:
            other_files.refuse(path)
            if name.endswith(archives.SUFFIXES):
                return self._archive(path, nesting)
            kind = recognise(path)
            # A file that is named as a binary model may hold a printed one.
            if kind and (KIND_TRAITS[kind].is_code or not other_files.is_text(path)):
                return [Brought.of(kind, path, path)]
            return self._text(path) if other_files.is_text(path) else [self._binary(path)]
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from error

    def _binary(self, path: Path) -> Brought:
        """Takes a binary model under another name, as GitHub makes people attach it, and refuses the rest."""
        try:
            whole = bool(onnx.load(path, format="protobuf", load_external_data=False).graph.output)
        except DecodeError:
            whole = False
        if whole and path.suffix.lower() in (".txt", *_MODEL_TEXTS):
            return _recognised(Path(shutil.copyfile(path, self._new(path, ".onnx"))), path)
        if whole:
            return Brought.of("onnx", path, path)
        if path.suffix.lower() in (*_MAYBE, *_MODEL_TEXTS):
            raise BadInput(
                f"{path}: neither a whole ONNX model nor UTF-8 text. If it is text, save it as UTF-8."
            )
        hint = " If it holds a tensor, give it with --inputs." if path.suffix.lower() == ".pb" else ""
        raise BadInput(f"{path}: not an ONNX model, a script, an issue's text or an archive.{hint}")

    def _text(self, path: Path) -> list[Brought]:
        text = read_text(path)
        if path.suffix.lower() == ".ipynb":
            try:
                return [self._written(path, "\n\n".join(code_cells(text).values()) + "\n")]
            except NotANotebook as error:
                raise BadInput(f"{path} {error}") from error
        if path.name.lower().endswith(".py.txt"):
            return [self._written(path, read_source(path))]
        try:
            if model := model_text.parse(text):
                return [self._written(path, model)]
        except model_text.Unreadable as error:
            raise BadInput(f"{path}: {error}") from error
        found = issue_text.in_markdown(text)
        brought = [self._written(path, program) for program in found.scripts + found.models]
        if not brought:
            raise BadInput(
                f"{path}: {next(iter(found.problems), 'its text holds no script and no ONNX model')}"
            )
        self.left_out += [f"A block of {path}: {problem}" for problem in found.problems]
        if len(brought) == 1:
            return brought
        return [item._replace(title=f"{item.title}, block {n}") for n, item in enumerate(brought, 1)]

    def _written(self, origin: Path, program: str | onnx.ModelProto) -> Brought:
        """Puts a script or a model that was found in the user's file into a file of its own."""
        if isinstance(program, str):
            (path := self._new(origin, ".py")).write_bytes(program.encode())
        else:
            (path := self._new(origin, ".onnx")).write_bytes(program.SerializeToString())
        return _recognised(path, origin)

    def _new(self, origin: Path, suffix: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch), plain_stem(origin) + suffix)

    def _archive(self, path: Path, nesting: int) -> list[Brought]:
        if nesting >= _MAX_NESTING:
            raise BadInput(f"{path}: archives are nested more than {_MAX_NESTING} deep")
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        archives.unpack(path, folder)
        members, earlier = list(folder.iterdir()), len(self.left_out)
        try:
            found = self.read(members[0] if len(members) == 1 else folder, nesting + 1)
        except BadInput as error:
            raise BadInput(str(error).replace(str(folder), str(path))) from error
        self.left_out[earlier:] = [text.replace(str(folder), str(path)) for text in self.left_out[earlier:]]
        sources = [read_text(item.path) for item in found if KIND_TRAITS[item.kind].runs_itself]
        # A model that a script loads is lifted out of that script, with its inputs.
        found = [
            item
            for item in found
            if not any(not KIND_TRAITS[item.kind].is_code and item.argument.name in s for s in sources)
        ]
        return [
            item._replace(
                title=path.name if len(found) == 1 else f"{path.name}/{item.title}",
                argument=path,
                name=plain_stem(path) if len(found) == 1 else item.name,
                packed=True,
            )
            for item in found
        ]

    def _folder(self, folder: Path, nesting: int) -> list[Brought]:
        found, problems = [], []
        for path in _candidates(folder):
            try:
                items = self.read(path, nesting)
            except BadInput as error:
                if not path.name.lower().endswith(_MAYBE):
                    problems.append(str(error))
                continue
            place = path.parent.relative_to(folder)
            data = path.with_name("test_data_set_0")
            for item in items:
                inputs = item.test_inputs or (data if data.is_dir() else None)
                found.append(item._replace(title=(place / item.title).as_posix(), test_inputs=inputs))
        trees = {
            item: ast.parse(read_text(item.path)) for item in found if KIND_TRAITS[item.kind].runs_itself
        }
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
    of_kinds = (kind.suffix for kind in KINDS.values() if kind.suffix)
    suffixes = (*of_kinds, *_MODEL_TEXTS, *_MAYBE, *archives.SUFFIXES)
    for parent, folders, names in os.walk(folder):
        # Not into what a run of ours or an installer wrote.
        if parent != str(folder) and not {"results.json", "pyvenv.cfg"}.isdisjoint(names):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        # A README's examples are no report.
        names = [name for name in sorted(names) if not name.lower().startswith((".", "readme"))]
        yield from (Path(parent, name) for name in names if name.lower().endswith(suffixes))


def _recognised(path: Path, origin: Path) -> Brought:
    """`path` is a file of ours with a kind's suffix, so an error names the user's file instead."""
    try:
        kind = recognise(path)
    except BadInput as error:
        raise BadInput(str(error).replace(str(path), str(origin))) from error
    assert kind
    return Brought.of(kind, path, origin)
