"""Makes up a large run with the shape of the published results. No TVM runs.

Its 21 builds are upstream's releases, each with the frontends that it has, on three targets. A cell keeps its
outcome from one release to the next, but for 3% that change. Of those that ran, 70% pass, 5% are wrong, and
25% fail with one of the real messages of the tests. Each case has an output of 256 bytes.
"""

import json
import lzma
import random
from pathlib import Path

import numpy as np

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.files import CHECKOUT, digest
from tvm_matrix.model import (
    LANES,
    BuildInfo,
    CaseInfo,
    ColumnKey,
    Entry,
    Expectation,
    NodeFacts,
    Observation,
    Raised,
    Row,
    as_json,
)
from tvm_matrix.store.folder import OBSERVATIONS_FILE
from tvm_matrix.store.lines import matrix_lines, write_lines
from tvm_matrix.values import to_tensor

CAPTURES = CHECKOUT / "tests" / "judge" / "messages" / "captures.jsonl.xz"
BUILDS = [
    BuildInfo(
        id=name, release=name, kind="official", version=f"{name}.0", frontends=catalog()[name].frontends
    )
    for name in (f"0.{minor}" for minor in range(7, 28))
]
CELLS_IN_A_ROW = len(BUILDS) * len(LANES)
SUITES = ("alpha", "beta", "delta", "gamma", "omega")
_CHANGING = 0.03


def write_shard(folder: Path, cells: int, number: int, shards: int) -> None:
    """Writes the observations of one shard, in which the other shards' cells are pending."""
    failures, cases = _real_failures(), cells // CELLS_IN_A_ROW
    rows = (
        _row(
            f"{SUITES[index * len(SUITES) // cases]}/case-{index:07}", failures, index % shards == number - 1
        )
        for index in range(cases)
    )
    folder.mkdir(parents=True)
    with (folder / OBSERVATIONS_FILE).open("wb") as file:
        write_lines(file, matrix_lines(BUILDS, f"{number}/{shards}", rows), level=3)


def _row(name: str, failures: list[Observation], is_observed: bool) -> Row:
    chance = random.Random(name)
    wanted, other = (to_tensor(np.array([chance.random() for _ in range(64)], "float32")) for _ in range(2))
    operator = f"Op{chance.randrange(150)}"
    case = CaseInfo(id=name, suite=name.partition("/")[0], operators=(operator,), digest=digest(name))
    row = Row(case, as_json(Expectation(outputs=(wanted,), nodes=(NodeFacts(op=operator),))), {})

    def draw() -> Observation:
        number = chance.random()
        if number < 0.25:
            # Logs differ from case to case, so that no cache makes judging look cheaper than it is.
            return chance.choice(failures).model_copy(update={"stdout": f"{number}\n"})
        return Observation(ending="returned", stage="compare", outputs=(wanted if number > 0.3 else other,))

    for lane in LANES:
        seen, absent = (
            draw(),
            Observation(ending="absent", detail=f"This release has no {lane.frontend.title()}."),
        )
        for build in BUILDS:
            seen = draw() if chance.random() < _CHANGING else seen
            timed = seen.model_copy(update={"seconds": {"import": round(chance.random(), 4)}})
            own = timed if lane.frontend in build.frontends else absent
            row.entries[ColumnKey(build.id, *lane)] = Entry.of(own if is_observed else None)
    return row


def _real_failures() -> list[Observation]:
    captures = map(json.loads, lzma.decompress(CAPTURES.read_bytes()).splitlines())
    return [
        Observation(
            ending="raised",
            stage="import",
            raised=Raised(
                type=capture["exception_type"],
                text=capture["exception_text"],
                traceback=capture.get("traceback") or "",
            ),
            stderr=capture.get("stderr") or "",
        )
        for capture in captures
        if capture.get("exception_type")
    ]
