"""What becomes of a folder's earlier results when a command writes new ones there."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from tvm_matrix.errors import BadInput
from tvm_matrix.store import inventories
from tvm_matrix.store.folder import OBSERVATIONS_FILE, has_archive, stored_files
from tvm_matrix.store.hunt_folder import is_hunt_folder
from tvm_matrix.store.output_folder import OutputFolder, Purpose, claim_folder, writing_to
from tvm_matrix.store.results_file import RESULTS_FILE, read_results

# A hunt's findings cannot be made again at will, so no other command removes them.
EVERY_PURPOSE: tuple[Purpose, ...] = tuple(name for name in get_args(Purpose) if name != "hunt")
# Results of these purposes are quickly made again, so any others replace them.
_REPLACEABLE = ("try", "plan")
# What may lie beside the results of a release that kept no list of its files.
_UNLISTED = (
    "index.html", "junit.xml", "cells.csv", "summary.md", "badge.svg", "badges/*.svg", "comment.md",
    "reproduce_rela[xy]*.py", "reproduce_rela[xy]*.npz", "reproduce_script.py", "ported_for_*.py",
    "workaround_*.onnx", "try/**/*", "gate/index.html", "gate/notes.md", "gate/junit.xml",
    "gate/badge.svg", "gate/status.txt", f"{inventories.FOLDER}/*.json.zst",
)  # fmt: skip

_log = logging.getLogger(__name__)


def claim_for_results(path: Path) -> None:
    """Fails now, rather than after a long run, if the folder cannot take new results."""
    if has_archive(path):
        raise BadInput(
            f"{path} is an archive, whose cells these results would hide. Give another folder. "
            f"To add a run to the archive, use: tvm-matrix archive RUN --into {path}"
        )
    if is_hunt_folder(path):
        raise BadInput(f"{path} holds a hunt, whose page these results would replace. Give another folder.")
    claim_folder(path)


@contextmanager
def replacing_results(path: Path, purpose: Purpose, inputs: Iterable[Path] = ()) -> Iterator[OutputFolder]:
    """Opens the folder for results that take the place of its own. Nothing of the earlier ones stays in view.

    The command's `inputs` stay where they are, even if an earlier command wrote them.
    """
    claim_for_results(path)
    with writing_to(path, purpose) as folder:
        # A bisection writes its build logs before its results, and a resumed one still refers to them.
        outdated = [each for each in EVERY_PURPOSE if (each, purpose) != ("log", "try")]
        make_room(folder, inputs, outdated)
        yield folder
        folder.remove_earlier(outdated)


@contextmanager
def extending_results(path: Path, purpose: Purpose) -> Iterator[OutputFolder]:
    """Opens the folder for results that are made from its own, so that replacing those loses nothing."""
    with writing_to(path, purpose) as folder:
        earlier = stored_files(path)
        folder.adopt(earlier)
        try:
            yield folder
        except BaseException:
            # They may not have been readable, and then nothing has taken their place.
            folder.give_up(earlier)
            raise
        folder.remove_earlier(EVERY_PURPOSE)


def make_room(
    folder: OutputFolder, inputs: Iterable[Path] = (), outdated: Collection[Purpose] = EVERY_PURPOSE
) -> None:
    """Says that earlier results are being replaced, or moves those that this command may not replace."""
    spared = [file.resolve() for file in inputs]

    def is_spared(name: str) -> bool:
        # A model's inputs and weights lie beside it, under its own stem.
        file = (folder.path / name).resolve()
        return any(
            one in file.parents
            or (one.parent == file.parent and one.name.partition(".")[0] == file.name.partition(".")[0])
            for one in spared
        )

    folder.give_up(filter(is_spared, folder.written_for(EVERY_PURPOSE)))
    main = next((name for name in (OBSERVATIONS_FILE, RESULTS_FILE) if (folder.path / name).exists()), None)
    if main is None:
        return
    earlier = folder.purpose_of(main)
    if earlier in (folder.purpose, *_REPLACEABLE):
        _log.info("Replacing the earlier results in %s.", folder.path)
    elif earlier or main == OBSERVATIONS_FILE or _has_verdicts(folder.path):
        names = [OBSERVATIONS_FILE, RESULTS_FILE, *folder.written_for(outdated)]
        if earlier is None:
            found = (file for pattern in _UNLISTED for file in folder.path.glob(pattern))
            names += (file.relative_to(folder.path).as_posix() for file in found)
        aside = folder.move_aside((name for name in names if not is_spared(name)), "earlier-run")
        _log.warning("%s held a finished run, which is now in %s", folder.path, aside)


def _has_verdicts(path: Path) -> bool:
    try:
        read_results(path, {})
    except BadInput:
        return False
    return True
