"""Small results in which each test can see what the page should say."""

from tests.made import matrix_with
from tvm_matrix.model import (
    BuildInfo,
    CaseInfo,
    Cell,
    CellKey,
    Criterion,
    Expectation,
    Mismatch,
    Observation,
    Raised,
    Record,
    Results,
)
from tvm_matrix.render.site.table import tabulate


def build(name, **fields):
    release, _, maker = name.partition("-")
    known = {"release": release, "kind": "third-party" if maker else "official", "frontends": ("relax",)}
    return BuildInfo(id=name, **known | fields)


def case(name, **fields):
    return CaseInfo(id=name, suite=name.partition("/")[0], **fields)


def cells(name, builds, outcomes, frontend="relax", target="cpu"):
    """`outcomes` has an item for each build: an outcome, or a dict of a cell's fields."""
    return [
        Cell(case=name, build=info.id, frontend=frontend, target=target, **_fields(outcome))
        for info, outcome in zip(builds, outcomes, strict=True)
    ]


def _fields(outcome):
    return {"outcome": outcome} if isinstance(outcome, str) else outcome


def results(builds, rows, cases=()):
    known = {cell.case: case(cell.case) for cell in rows} | {info.id: info for info in cases}
    return Results(format=1, builds=builds, cases=[known[name] for name in sorted(known)], cells=rows)


def table_of(matrix):
    return tabulate(matrix.verdicts, lambda *_: None)


def _error(grade, place, readable, **fields):
    criteria = [
        Criterion(name="place", met=place, evidence="about the place"),
        Criterion(name="readable", met=readable, evidence="about the length"),
    ]
    known = {"outcome": "error", "stage": "import", "message": "Only scalars convert.", "signature": "aaa"}
    return {**known, "grade": grade, "criteria": criteria, "credit": "tvm", **fields}


def sample_report():
    fork = build("0.19-xtc", frontends=("relay", "relax"), origin="a rebuild")
    absent = build("0.24", status="not-run", detail="Give a Dockerfile in matrix.toml.")
    old = build("0.25", recorded=True, measured="2026-01-02")
    attached = build("0.26", backend="local", location="/my envs/bin/python", llvm="19.1", optimisation="-O0")
    builds = [fork, absent, old, attached, build("0.27")]
    wrong = {
        "outcome": "wrong",
        "stage": "compare",
        "message": "Wrong values",
        "signature": "bbb",
        "mismatch": Mismatch(output=0, summary="values", expected="[nan]", actual="[0.0]"),
        "symptom": False,
        "note": "The oracles differ.",
    }
    fork_fault = {"outcome": "crash", "caveat": "This build's LLVM is too new.", "flaky": True}
    reported = _error(1, True, False, symptom=True, seconds={"compile": 1.5, "import": 0.002})
    relax = {
        "bugs/add": ["pass", "not-run", "pass", "pass", "pass"],
        "bugs/argmax": [fork_fault, "not-run", "pass", "pass", "pass"],
        "bugs/min": ["pass", "not-run", _error(3, False, True), reported, "pass"],
        "bugs/sign": ["pass", "not-run", "pass", wrong, wrong],
        "models/net": [_error(2, False, True), "not-run", *[_error(2, False, True)] * 2, "broken"],
        "conformance/1.24/test_add+const": ["n/a", "not-run", "pass", "pass", "pass"],
    }
    rows = [cell for name, outcomes in relax.items() for cell in cells(name, builds, outcomes)]
    for name in relax:
        rows += cells(name, builds, ["pass", *["n/a"] * 4], frontend="relay")
        rows += cells(name, builds[-1:], ["compiled"], target="cuda")
    cases = [
        case("bugs/add", operators=("Add",)),
        case("bugs/min", operators=("Constant", "Min"), report="https://github.com/apache/tvm/issues/20117"),
        case("bugs/sign", operators=("Sign",), title="Sign of NaN"),
        case("models/net", operators=("Add", "Conv")),
        case("conformance/1.24/test_add+const", operators=("Add",), edition="1.24"),
    ]
    observations = {
        CellKey("bugs/min", name, "relax", "cpu"): Observation(
            ending="raised",
            raised=Raised(
                type="TypeError", text=f"Said by {name}", traceback=f"/envs/{name}/tvm/ops.py: fold"
            ),
            stderr=f"\x1b[31mobject at 0x7f00{name[-2:]}\x1b[0m\n\nlast line",
        )
        for name in ("0.25", "0.26")
    }
    return matrix_with(
        results(builds, rows, cases), Record({}, {}, {"bugs/min": Expectation()}, observations)
    )
