"""This module chooses cases by suite and by id."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.model import SUITES, Case, traits_of_suite
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.suites.discover import FoundFolder, built_in_folders, user_folders
from tvm_matrix.suites.folder_suite import FolderSuite, load_folder
from tvm_matrix.suites.generated_suite import GeneratedSuite

_CANARIES = (
    "add", "initializer", "int64-scalar", "no-inputs", "odd-input-name", "order-two-outputs", "symbolic",
)  # fmt: skip


def select_cases(
    suites: Sequence[str] = (),
    keyword: str = "",
    case_roots: Sequence[Path] = (),
    use_cache: bool = True,
    to_make: Callable[[str], bool] | None = None,
) -> list[Case]:
    """If no suite is named, it takes the default ones, the user's own, and any that `keyword` names.

    A case whose id `to_make` refuses may be returned unmade.
    """
    folders, needle = _all_folders(case_roots), keyword.casefold()
    available = suites_of(folders, use_cache)
    own = {folder.suite for folder in folders if folder.root}
    wanted = _wanted_suites(suites, needle, [suite.name for suite in available], own)
    inner = {_suite_of(folder) for folder in folders if folder.suite in wanted and _names(needle, folder)}
    with Isolated() as helper:
        chosen = (suite for suite in available if suite.name in wanted | inner)
        cases = [case for suite in chosen for case in suite.matching(helper, needle, to_make)]
    # A suite and its quick part have cases in common.
    matching = list({case.info.id: case for case in cases if needle in case.info.id.casefold()}.values())
    if not matching:
        names = sorted(
            {case.info.id if "/" in keyword else case.info.id.rpartition("/")[2] for case in cases}
        )
        raise BadInput(
            f"-k '{keyword}' matches no case in {', '.join(sorted(wanted))}. {suggest(keyword, names)}"
        )
    return matching


def suites_of(folders: Sequence[FoundFolder], use_cache: bool = True) -> list[FolderSuite | GeneratedSuite]:
    by_suite: dict[str, list[FoundFolder]] = {}
    for folder in folders:
        by_suite.setdefault(_suite_of(folder), []).append(folder)
    generated = (GeneratedSuite(name) for name, traits in SUITES.items() if traits.made_by)
    return [*(FolderSuite(*pair, use_cache) for pair in by_suite.items()), *generated]


@cache
def canaries() -> tuple[Case, ...]:
    """Programs that every sound build passes. A search asks for them before each of its many small runs."""
    folders = {folder.id: folder for folder in built_in_folders()}
    with Isolated() as helper:
        return tuple(
            case for name in _CANARIES for case in load_folder(helper, folders[f"bugs/control-{name}"])
        )


def _all_folders(case_roots: Sequence[Path]) -> list[FoundFolder]:
    by_id = {folder.id: folder for folder in built_in_folders()}
    for folder in (folder for root in case_roots for folder in user_folders(root)):
        other = by_id.setdefault(folder.id, folder)
        if other.path.resolve() != folder.path.resolve():
            raise BadInput(f"{folder.path} and {other.path} both have the id {folder.id}. Rename one.")
    return list(by_id.values())


def _wanted_suites(named: Sequence[str], needle: str, available: list[str], own: set[str]) -> set[str]:
    known = {name.casefold(): name for name in sorted(available)}
    for name in named:
        if name.casefold() not in (*known, "all"):
            raise BadInput(f"--suite: unknown suite '{name}'. {suggest(name, [*known.values(), 'all'])}")
    if "all" in map(str.casefold, named):
        return set(known.values())
    if named:
        return {known[name.casefold()] for name in named}
    return {
        name for name in known.values() if not traits_of_suite(name).opt_in or needle.startswith(name)
    } | own


def _suite_of(folder: FoundFolder) -> str:
    inner = folder.id.split("/")[1]
    return inner if not folder.root and traits_of_suite(inner).within == folder.suite else folder.suite


def _names(needle: str, folder: FoundFolder) -> bool:
    """Whether -k means this very case. That chooses it even from an opt-in suite within a chosen one."""
    return len(needle) > 3 and needle not in f"{folder.suite}/" and needle in folder.id.casefold()
