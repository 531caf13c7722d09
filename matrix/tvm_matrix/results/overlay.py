"""Lays a later run over earlier results. Baselines, archives and comparisons all go by this one rule."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tvm_matrix.model import BuildInfo, CaseInfo, Cell, Entry, Row, as_json, strength
from tvm_matrix.results.matrix import Matrix, MatrixWriter, carried, rows_side_by_side

_CARD = {"gpu", "driver", "cuda_arch", "cuda_compiler"}


class Layer(NamedTuple):
    builds: Mapping[str, BuildInfo]
    rows: Iterable[Row]

    @classmethod
    def of(cls, matrix: Matrix, builds: Iterable[str] | None = None) -> "Layer":
        """The whole matrix, or those of these builds that it has."""
        wanted = matrix.builds.keys() if builds is None else matrix.builds.keys() & builds
        return cls({name: matrix.builds[name] for name in wanted}, matrix.rows(wanted))


class Overlaid(NamedTuple):
    matrix: Matrix
    # How many earlier cells of each build are gone, with no later one in their place.
    dropped: Counter[str]


def overlay(earlier: Layer, later: Layer, keep_other_installs: bool = False) -> Overlaid:
    """The later results, with what they leave standing of the earlier ones.

    A verdict outranks `compiled` and `not-run`, and otherwise the later cell wins. The cells of a changed
    case go. So do those of a build's earlier install, unless they are kept, or the later run could not run
    them. A cell that stays says where and when it was measured.
    """
    ran = {name: build for name, build in later.builds.items() if build.install or build.version}
    builds = {**later.builds, **earlier.builds, **ran}
    writer, dropped, staying = MatrixWriter(builds), Counter[str](), set[str]()
    for rows in rows_side_by_side((earlier.rows, later.rows)):
        below, above = rows.get(0), rows.get(1)
        whole = above or Row(rows[0].case, rows[0].expected, {})
        same_case = below is not None and not has_changed(below.case, whole.case)
        if below and same_case and not whole.expected:
            # The later run did not make the case, or has only verdicts, so the earlier knows more of it.
            whole = Row(whole.case if whole.case.digest else below.case, below.expected, whole.entries)
        for column, then in below.entries.items() if below else ():
            now, build = whole.entries.get(column), earlier.builds[column.build]
            same_install = build.install == builds[build.id].install
            if below and same_case and _stays(then, now, same_install, keep_other_installs):
                kept = carried(then, (below, build), (whole, builds[build.id]))
                whole.entries[column] = _with_provenance(kept, then, build, ran.get(build.id))
                staying.add(build.id)
            elif now is None:
                dropped[build.id] += 1
            elif same_case:
                whole.entries[column] = _with_earlier_timing(now, then, build, later.builds[build.id])
        if above or whole.entries:
            writer.add(whole)
    both = {name: _of_both(earlier.builds[name], ran.get(name)) for name in staying}
    return Overlaid(writer.finish({**later.builds, **both}), dropped)


def has_changed(then: CaseInfo, now: CaseInfo) -> bool:
    return bool(then.digest and now.digest and then.digest != now.digest)


def _stays(then: Entry, now: Entry | None, same_install: bool, keep_other_installs: bool) -> bool:
    if then.cell is None or then.is_pending:
        return False
    if now is None or now.cell is None or now.is_pending:
        return same_install or keep_other_installs
    if _worth(then.cell) <= _worth(now.cell):
        return False
    # That the new install compiles it does show that an earlier failure to compile is gone.
    return same_install or now.cell.outcome != "compiled" or then.cell.stage not in ("import", "compile")


def _worth(cell: Cell) -> int:
    """A cell that an old onnx or numpy kept from running says nothing of TVM, and replaces no verdict."""
    return strength("not-run" if cell.has_reason("old-package") else cell.outcome)


def _with_provenance(kept: Entry, then: Entry, build: BuildInfo, ran: BuildInfo | None) -> Entry:
    if ran is None or then.cell is None:
        return kept
    own = then.cell.provenance or build.provenance
    provenance = None if own == ran.provenance else own
    return kept if provenance == then.cell.provenance else _updated(kept, provenance=provenance)


def _with_earlier_timing(now: Entry, then: Entry, build_then: BuildInfo, build_now: BuildInfo) -> Entry:
    """A pass that was not timed keeps the timing of the same case on the same install."""
    old, new = then.cell, now.cell
    if not (old and new and old.timing) or new.timing or not old.outcome == new.outcome == "pass":
        return now
    same = (old.provenance or build_then).install == build_now.install and old.needed == new.needed
    return _updated(now, timing=old.timing, metrics=old.metrics) if same else now


def _updated(entry: Entry, **fields: object) -> Entry:
    """Changes fields that the cell takes over from the observation, in both."""
    seen = entry.observation
    stored = as_json(seen.model_copy(update=fields)) if seen else None
    return entry._replace(cell=entry.cell and entry.cell.model_copy(update=fields), stored=stored)


def _of_both(earlier: BuildInfo, ran: BuildInfo | None) -> BuildInfo:
    """The build whose column has cells of both runs. It keeps what only the earlier one knew of CUDA."""
    if ran is None:
        return earlier
    card = earlier.model_dump(include=_CARD) if earlier.gpu and not ran.gpu else {}
    return ran.model_copy(update={**card, "simulated_arch": ran.simulated_arch or earlier.simulated_arch})
