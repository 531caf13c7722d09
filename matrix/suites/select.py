"""Chooses cases by suite and by id, and freezes them through the cache."""

import hashlib
import sys
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from matrix.errors import BadInput, suggest
from matrix.files import PACKAGE, code_digest, digest
from matrix.model import Case
from matrix.store.cache import Cache
from matrix.suites.discover import CaseFolder, built_in_folders, user_folders
from matrix.suites.isolated import Isolated, OracleDied

OPT_IN = ("conformance", "pytorch", "pretrained")
EDITIONS = ("1.12", "1.24")
_PRETRAINED_PREFIX = "models/pretrained/"
_CANARIES = (
    "add", "initializer", "int64-scalar", "no-inputs", "odd-input-name", "order-two-outputs", "symbolic",
)  # fmt: skip


def select_cases(
    suites: Sequence[str] = (), keyword: str = "", case_roots: Sequence[Path] = ()
) -> list[Case]:
    """With no suite named: the default suites, the user's own, and an opt-in suite that `keyword` names."""
    folders = _all_folders(case_roots)
    wanted = _wanted_suites(suites, keyword, folders)
    needle = keyword.casefold()
    chosen = [folder for folder in folders if _is_wanted(folder, wanted, needle)]
    # The variants of a case add a suffix to its folder's id.
    cases = load_folders(
        [
            folder
            for folder in chosen
            if needle.partition("+")[0] in folder.id.casefold() or needle in folder.id.casefold()
        ]
    )
    if "conformance" in wanted:
        named = [edition for edition in EDITIONS if f"/{edition}" in needle or f"{edition}/" in needle]
        cases += [case for edition in named or EDITIONS for case in _conformance(edition)]
    matching = [case for case in cases if needle in case.info.id.casefold()]
    if not matching:
        ids = {*(folder.id for folder in chosen), *(case.info.id for case in cases)}
        names = sorted(ids if "/" in keyword else {name.rpartition("/")[2] for name in ids})
        raise BadInput(
            f"-k '{keyword}' matches no case in {', '.join(sorted(wanted))}. {suggest(keyword, names)}"
        )
    return matching


def canaries() -> list[Case]:
    """Programs that every sound build passes."""
    folders = {folder.id: folder for folder in built_in_folders()}
    return load_folders([folders[f"bugs/control-{name}"] for name in _CANARIES])


def _all_folders(case_roots: Sequence[Path]) -> list[CaseFolder]:
    by_id = {folder.id: folder for folder in built_in_folders()}
    for folder in (folder for root in case_roots for folder in user_folders(root)):
        other = by_id.setdefault(folder.id, folder)
        if other.path.resolve() != folder.path.resolve():
            raise BadInput(f"{folder.path} and {other.path} both have the id {folder.id}. Rename one.")
    return list(by_id.values())


def _wanted_suites(suites: Sequence[str], keyword: str, folders: list[CaseFolder]) -> set[str]:
    known = {name.casefold(): name for name in sorted({*(folder.suite for folder in folders), *OPT_IN})}
    for name in suites:
        if name.casefold() not in (*known, "all"):
            raise BadInput(f"--suite: unknown suite '{name}'. {suggest(name, [*known.values(), 'all'])}")
    if "all" in map(str.casefold, suites):
        return set(known.values())
    if suites:
        return {known[name.casefold()] for name in suites}
    users = {folder.suite for folder in folders if folder.root}
    return {
        name for name in known.values() if name not in OPT_IN or keyword.casefold().startswith(name)
    } | users


def _is_wanted(folder: CaseFolder, wanted: set[str], needle: str) -> bool:
    if folder.root or not folder.id.startswith(_PRETRAINED_PREFIX):
        return folder.suite in wanted
    named = len(needle) > 3 and needle in folder.id.casefold() and needle not in "models/"
    return "pretrained" in wanted or (named and "models" in wanted)


def load_folders(folders: Sequence[CaseFolder]) -> list[Case]:
    cases = []
    with Isolated() as helper:
        for folder in folders:
            key = digest(_freezer_digest(), folder.id, _content(folder.path))
            try:
                frozen = _through_cache(
                    helper, key, "matrix.suites.freeze:freeze_folder", folder.path, folder.id
                )
            except OracleDied as error:
                raise BadInput(
                    f'{folder.path}: {error}. If the program is invalid, say expect = "reject".'
                ) from None
            where = ("--cases", str(folder.root)) if folder.root else ()
            for case in frozen:
                if folder.root:
                    # What `check` may load again: results from elsewhere can name any folder.
                    Cache("case-folders", str).put(case.info.digest, str(folder.root))
                selector = (*where, "--suite", folder.suite, "-k", case.info.id)
                cases.append(
                    case.model_copy(update={"info": case.info.model_copy(update={"selector": selector})})
                )
    return cases


def _conformance(edition: str) -> list[Case]:
    with Isolated() as helper:
        key = digest(_freezer_digest(), edition)
        return _through_cache(helper, key, "matrix.suites.conformance:freeze_edition", edition)


def _through_cache(helper: Isolated, key: str, function: str, *args: object) -> list[Case]:
    store = Cache("cases", list[Case])
    cases = store.get(key)
    if cases is None:
        cases = helper.call(function, *args)
        store.put(key, cases)
    return cases


def _content(folder: Path) -> list[tuple[str, str]]:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    hashes = []
    for path in files:
        try:
            with path.open("rb") as file:
                hashes.append(
                    (str(path.relative_to(folder)), hashlib.file_digest(file, "sha256").hexdigest())
                )
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from error
    return hashes


@cache
def _freezer_digest() -> str:
    code = code_digest(
        *(PACKAGE / name for name in ("suites", "model.py", "values.py", "typed_toml.py", "judge/numeric.py"))
    )
    return digest(code, sys.version_info[:2], [version(name) for name in ("onnx", "onnxruntime", "numpy")])
