"""Chooses cases by suite and by id."""

from collections.abc import Sequence
from pathlib import Path

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.model import Case
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.suites.conformance_suite import ConformanceSuite
from tvm_matrix.suites.discover import CaseFolder, built_in_folders, user_folders
from tvm_matrix.suites.folder_suite import FolderSuite, load_folder
from tvm_matrix.suites.saved_suite import SavedSuite
from tvm_matrix.suites.suite import Suite

# The suites that make their cases. Every top folder of cases/ is a suite too.
GENERATED: tuple[Suite, ...] = (ConformanceSuite(), SavedSuite())
OPT_IN = ("conformance", "pytorch", "pretrained", "networks", "saved")
_PRETRAINED_PREFIX = "models/pretrained/"
_CANARIES = (
    "add", "initializer", "int64-scalar", "no-inputs", "odd-input-name", "order-two-outputs", "symbolic",
)  # fmt: skip


def select_cases(
    suites: Sequence[str] = (), keyword: str = "", case_roots: Sequence[Path] = (), use_cache: bool = True
) -> list[Case]:
    """With no suite named: the default suites, the user's own, and an opt-in suite that `keyword` names."""
    folders, needle = _all_folders(case_roots), keyword.casefold()
    available = suites_of(folders, use_cache)
    wanted = _wanted_suites(suites, needle, available, {folder.suite for folder in folders if folder.root})
    chosen = [
        suite for suite in available if suite.name in wanted or _named_among_models(suite, wanted, needle)
    ]
    with Isolated() as helper:
        cases = [case for suite in chosen for case in suite.matching(helper, needle)]
    matching = [case for case in cases if needle in case.info.id.casefold()]
    if not matching:
        ids = {*(name for suite in chosen for name in suite.ids()), *(case.info.id for case in cases)}
        names = sorted(ids if "/" in keyword else {name.rpartition("/")[2] for name in ids})
        raise BadInput(
            f"-k '{keyword}' matches no case in {', '.join(sorted(wanted))}. {suggest(keyword, names)}"
        )
    return matching


def suites_of(folders: Sequence[CaseFolder], use_cache: bool = True) -> list[Suite]:
    by_suite: dict[str, list[CaseFolder]] = {}
    for folder in folders:
        pretrained = not folder.root and folder.id.startswith(_PRETRAINED_PREFIX)
        by_suite.setdefault("pretrained" if pretrained else folder.suite, []).append(folder)
    return [*(FolderSuite(*pair, use_cache) for pair in by_suite.items()), *GENERATED]


def canaries() -> list[Case]:
    """Programs that every sound build passes."""
    folders = {folder.id: folder for folder in built_in_folders()}
    return load_folders([folders[f"bugs/control-{name}"] for name in _CANARIES])


def load_folders(folders: Sequence[CaseFolder]) -> list[Case]:
    with Isolated() as helper:
        return [case for folder in folders for case in load_folder(helper, folder)]


def _all_folders(case_roots: Sequence[Path]) -> list[CaseFolder]:
    by_id = {folder.id: folder for folder in built_in_folders()}
    for folder in (folder for root in case_roots for folder in user_folders(root)):
        other = by_id.setdefault(folder.id, folder)
        if other.path.resolve() != folder.path.resolve():
            raise BadInput(f"{folder.path} and {other.path} both have the id {folder.id}. Rename one.")
    return list(by_id.values())


def _wanted_suites(named: Sequence[str], needle: str, available: list[Suite], own: set[str]) -> set[str]:
    known = {name.casefold(): name for name in sorted(suite.name for suite in available)}
    for name in named:
        if name.casefold() not in (*known, "all"):
            raise BadInput(f"--suite: unknown suite '{name}'. {suggest(name, [*known.values(), 'all'])}")
    if "all" in map(str.casefold, named):
        return set(known.values())
    if named:
        return {known[name.casefold()] for name in named}
    return {name for name in known.values() if name not in OPT_IN or needle.startswith(name)} | own


def _named_among_models(suite: Suite, wanted: set[str], needle: str) -> bool:
    """Pretrained models have ids under models/, so naming one there chooses it."""
    named = (
        len(needle) > 3 and needle not in "models/" and any(needle in name.casefold() for name in suite.ids())
    )
    return suite.name == "pretrained" and "models" in wanted and named
