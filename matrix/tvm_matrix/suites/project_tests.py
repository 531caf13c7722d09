"""This module makes cases of a project's pytest suite: one for each test, and those that find the tests."""

import ast
import contextlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from tvm_matrix.errors import BadInput, MatrixError
from tvm_matrix.model import FRONTENDS, Case, Frontend, Frozen, PytestProgram, PytestStep
from tvm_matrix.names.documents import Document, read_document
from tvm_matrix.names.files import project_files
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.cases import make_case, shortened
from tvm_matrix.programs.project_files import pack, root_of
from tvm_matrix.programs.script import SECONDS, check_package
from tvm_matrix.store.cache import Cache

SUITE = "test"


class _Origin(Frozen):
    """Where a test came from, so that `check` can rerun it. Results from elsewhere can name any folder."""

    paths: tuple[str, ...]
    given: tuple[str, ...]


_ORIGINS = "test-projects"


class ProjectTests:
    def __init__(self, paths: Sequence[str], given: Sequence[str]) -> None:
        """`paths` are files, folders or pytest's ids, and `given` has the values of --with."""
        places = [_existing(path.partition("::")[0]) for path in paths]
        folders = [_existing(one) for one in given if _is_a_folder(one)]
        named = [one for one in given if not _is_a_folder(one)]
        for package in named:
            check_package(package)
        self.root = root_of(places, folders)
        self._packed = pack(self.root, folders)
        self._packages = tuple(sorted({"pytest", *named, *self._packed.requirements}))
        self._paths = [place.relative_to(self.root).as_posix() for place in places]
        self._wanted = [
            one + "".join(path.partition("::")[1:]) for one, path in zip(self._paths, paths, strict=True)
        ]
        self._origin = _Origin(paths=(*map(str, places),), given=(*map(str, folders), *named))
        self._options = [word for one in (*map(os.path.relpath, folders), *named) for word in ("--with", one)]
        self._read = cache(lambda file: read_document(self.root / file))

    def finding_files(self) -> Case:
        return self._case("", "files", sorted(set(self._paths)))

    def finding_tests(self, file: str) -> Case:
        return self._case(file, "tests", [file])

    def case_of(self, test: str, frontends: Sequence[Frontend] = FRONTENDS) -> Case:
        file, _, inside = test.partition("::")
        case = self._case(test, "run", [file])
        Cache(_ORIGINS, _Origin).put(case.info.digest, self._origin)
        return case.with_info(
            title=inside or file,
            frontends=tuple(frontends),
            listing=dict.fromkeys(frontends, shortened(_source_of(inside, self._read(file)))),
            selector=("test", os.path.relpath(self.root / file) + test.removeprefix(file), *self._options),
        )

    def selects(self, test: str) -> bool:
        return any(_overlap(wanted, test) for wanted in self._wanted)

    def unmatched(self, tests: Collection[str]) -> list[str]:
        """Returns the ids that name none of the tests. A file may have none, as long as something has."""
        named = [wanted for wanted in self._wanted if "::" in wanted or not tests]
        return [wanted for wanted in named if not any(_overlap(wanted, test) for test in tests)]

    def likely_files(self) -> list[str]:
        """Lists the test files by pytest's default rule, for a project whose conftest.py does not import."""
        places = (self.root / path for path in self._paths)
        found = (
            one for place in places for one in ([place] if place.is_file() else _named_like_tests(place))
        )
        return sorted({file.relative_to(self.root).as_posix() for file in found})

    def likely_tests(self, file: str) -> list[str]:
        """Lists a file's tests from its text, for a file that no build imports. Parameters are not known."""
        cells = self._read(file).cells.values()
        return [f"{file}::{name}" for cell in cells for name, _ in _tests_in(cell.tree.body)] or [file]

    def _case(self, name: str, step: PytestStep, paths: Sequence[str]) -> Case:
        file = Path(name.partition("::")[0])
        around = [folder / "conftest.py" for folder in file.parents]
        program = PytestProgram(
            kind="pytest",
            step=step,
            paths=tuple(f"./{path}" for path in paths),
            test=name if step == "run" else "",
            files=self._packed.files,
            root=self._packed.root,
            import_roots=self._packed.import_roots,
            packages=self._packages,
            sources=tuple(filter(None, (self._read(str(one)).text for one in (file, *around)))),
        )
        title = {"files": "finding the test files", "tests": f"finding the tests of {name}"}.get(step, name)
        return make_case(f"{SUITE}/{name}", CaseFile(title=title, timeout=SECONDS), program)


def tests_at_hand(digests: dict[str, str]) -> Iterator[Case]:
    """Makes again those of the tests, given with their digests, that ran from a project on this machine."""
    by_origin: dict[_Origin, list[str]] = {}
    for id, digest in digests.items():
        if (
            id.startswith(f"{SUITE}/")
            and digest.isalnum()
            and (origin := Cache(_ORIGINS, _Origin).get(digest))
        ):
            by_origin.setdefault(origin, []).append(id.removeprefix(f"{SUITE}/"))
    for origin, tests in by_origin.items():
        with contextlib.suppress(MatrixError):
            yield from map(ProjectTests(origin.paths, origin.given).case_of, tests)


def _overlap(wanted: str, test: str) -> bool:
    """Whether one lies within the other. If a file does not import, a row may stand for many tests."""
    shorter, longer = sorted((wanted, test), key=len)
    return wanted in (".", test) or longer.startswith((f"{shorter}/", f"{shorter}::", f"{shorter}["))


def _is_a_folder(given: str) -> bool:
    return os.path.isdir(given) or given.startswith((".", "/", "~"))


def _existing(path: str) -> Path:
    if not os.path.exists(path):
        raise BadInput(f"{path} does not exist.")
    return Path(os.path.abspath(path))


def _named_like_tests(folder: Path) -> Iterator[Path]:
    files = project_files([folder]).files
    return (one for one in files if one.match("test_*.py") or one.match("*_test.py"))


def _tests_in(body: Iterable[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            yield node.name, node
        elif isinstance(node, ast.ClassDef) and (
            node.name.startswith("Test") or "TestCase" in str([*map(ast.unparse, node.bases)])
        ):
            inner = [(f"{node.name}::{name}", test) for name, test in _tests_in(node.body)]
            yield from inner or [(node.name, node)]


def _source_of(test: str, document: Document) -> str:
    for cell in document.cells.values():
        for name, node in _tests_in(cell.tree.body):
            if name == test.partition("[")[0]:
                return "".join(cell.lines[node.lineno - 1 : node.end_lineno])
    return document.text
