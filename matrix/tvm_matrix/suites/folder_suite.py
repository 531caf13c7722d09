"""This module makes the cases of a suite that is a set of folders."""

import contextlib
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.errors import BadInput, MatrixError
from tvm_matrix.files import sha256_of
from tvm_matrix.model import Case
from tvm_matrix.onnx_tools.isolated import Isolated, OracleDied
from tvm_matrix.store.cache import Cache
from tvm_matrix.suites.case_cache import cached, remember
from tvm_matrix.suites.discover import FoundFolder
from tvm_matrix.suites.generated_suite import unmade


class FolderSuite(NamedTuple):
    """Where a folder gives several cases, each adds a suffix, such as +fx, to the folder's id."""

    name: str
    folders: Sequence[FoundFolder]
    use_cache: bool = True

    def matching(self, helper: Isolated, needle: str, to_make: Callable[[str], bool] | None) -> list[Case]:
        """Returns at least the cases whose id holds `needle`. Only those are made, if `to_make` agrees."""
        cases: list[Case] = []
        for folder in self.folders:
            if needle.partition("+")[0] not in folder.id.casefold():
                cases.append(unmade(folder.id))
            elif to_make and not any(map(to_make, listed := _listed(helper, folder))):
                cases += listed.values()
            else:
                cases += load_folder(helper, folder, self.use_cache)
        return cases

    def with_ids(self, helper: Isolated, ids: Collection[str]) -> list[Case]:
        names, cases = {*ids, *(name.rpartition("+")[0] for name in ids)}, []
        for folder in self.folders:
            with contextlib.suppress(MatrixError):
                cases += load_folder(helper, folder) if folder.id in names else []
        return cases


def _listed(helper: Isolated, folder: FoundFolder) -> dict[str, Case]:
    cases: list[Case] = helper.call("tvm_matrix.programs.kinds:outline_folder", folder.path, folder.id)
    known = {"title", "frontends", "kind", "invalid"}
    return {
        case.info.id: unmade(case.info.id, case.program.targets, **case.info.model_dump(include=known))
        for case in cases
    }


def load_folder(helper: Isolated, folder: FoundFolder, use_cache: bool = True) -> list[Case]:
    content, anew = (folder.id, _content(folder.path)), not use_cache or _may_read_outside(folder)
    try:
        cases = (None if anew else cached(content)) or remember(
            content, helper.call("tvm_matrix.programs.kinds:freeze_folder", folder.path, folder.id)
        )
    except OracleDied as error:
        raise BadInput(f'{folder.path}: {error}. If the program is invalid, say expect = "reject".') from None
    if folder.root:
        # What `check` may load again: results from elsewhere can name any folder.
        for case in cases:
            Cache("case-folders", str).put(case.info.digest, str(folder.root))
    where = ("--cases", str(folder.root)) if folder.root else ()
    return [case.with_info(selector=(*where, "--suite", folder.suite, "-k", case.info.id)) for case in cases]


def _may_read_outside(folder: FoundFolder) -> bool:
    """Code that runs on the host can read anything, and the project's own cases read nothing."""
    has_code = any(path.name.lower() in ("model.py", "expected.py") for path in folder.path.iterdir())
    links_a_folder = any(path.is_symlink() and path.is_dir() for path in folder.path.rglob("*"))
    return links_a_folder or (has_code and folder.root is not None)


def _content(folder: Path) -> list[tuple[str, str]]:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    try:
        return [(str(path.relative_to(folder)), sha256_of(path)) for path in files]
    except OSError as error:
        raise BadInput(f"{error.filename or folder}: {error.strerror}") from error
