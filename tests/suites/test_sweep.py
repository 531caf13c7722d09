"""The suite `sweep` at its full size: what it covers, that it is valid, and that ids keep their meaning."""

import base64
import re
from collections import defaultdict
from pathlib import Path

import onnx
import pytest
import zstandard

import tvm_matrix
from tests.support import RELAX_BUILD, RELAY_BUILD
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.model import GridPoint
from tvm_matrix.onnx_tools.generating.rules import RULES
from tvm_matrix.onnx_tools.generating.rules.unjudged import is_unjudged
from tvm_matrix.onnx_tools.generating.schemas import schema_at, versions_of
from tvm_matrix.onnx_tools.onnx_models import all_nodes
from tvm_matrix.options import RunOptions
from tvm_matrix.suites import sweep

# Each line has an id and the start of its program's digest. `python -m tests.suites.test_sweep` adds new ids.
PINS = Path(__file__).with_name("sweep_digests.txt.zst")
# The importers know these names, which no valid model can have.
NO_OPERATORS = {
    "ACos",
    "ACosh",
    "ASin",
    "ASinh",
    "ATan",
    "ATanh",
    "ATen",
    "AllClassNMS",
    "FC",
    "SoftPlus",
    "SpatialBN",
}
# No oracle computes these versions.
UNJUDGED_VERSIONS = {
    *[(name, 1) for name in ("BatchNormalization", "Cast", "Pad", "Split", "Tile", "Upsample", "Loop")],
    *[(name, 1) for name in ("GRU", "LSTM", "RNN", "RandomNormal", "RandomNormalLike")],
    *[("RandomUniform", 1), ("RandomUniformLike", 1), ("GRU", 3), ("Scan", 8)],
}
UNJUDGED_ATTRIBUTES = {("CastLike", "round_mode"), ("Constant", "sparse_value")}


def every_case():
    return {case.info.id: sweep.make(case.info.id) for case in sweep.listed(None)}


def pinned():
    return dict(line.split() for line in zstandard.decompress(PINS.read_bytes()).decode().splitlines())


@pytest.fixture(scope="module")
def cases():
    return every_case()


@pytest.fixture(scope="module")
def models(cases):
    return {name: onnx.load_from_string(base64.b64decode(case.program.model)) for name, case in cases.items()}


@pytest.fixture(scope="module")
def uses(models):
    """Each operator's nodes in its own cases, with their models."""
    found = defaultdict(list)
    for name, model in models.items():
        operator = GridPoint.of(name).operator
        found[operator] += [(node, model) for node in all_nodes(model.graph) if node.op_type == operator]
    return found


def test_there_are_enough_cases_and_each_says_what_it_varies(cases):
    assert len(cases) == len(sweep.listed(None)) >= 6000
    assert len({case.info.title for case in cases.values()}) == len(cases)
    for name, case in cases.items():
        point = case.info.grid_point
        assert point.id == name and re.fullmatch(r"sweep/[A-Za-z0-9]+/[\w.,:=+-]+", name)
        assert len(case.info.tags) == len(point.features)
        assert all(tag in case.info.title for tag in case.info.tags)
        assert case.program.frontends == ("relay", "relax") and len(case.program.targets) == 3
    assert cases["sweep/Atan/dtype=float16"].info.title == "Atan with float16"


def test_an_id_keeps_its_program(cases):
    assert {name: case.info.digest[:8] for name, case in cases.items()} == pinned()


def test_every_model_is_valid_and_has_an_oracle(cases, models):
    assert [name for name, case in cases.items() if case.expectation.outputs is None] == []
    for model in models.values():
        onnx.checker.check_model(model, full_check=True)


def test_the_way_in_which_operands_arrive_changes_no_expected_output(cases):
    neutral = ("constant", "fed", "dims", "option", "after")
    compared = 0
    for case in cases.values():
        point = case.info.grid_point
        kept = tuple(one for one in point.features if one.partition("=")[0] not in neutral and one != "in=If")
        if kept != point.features and (other := cases.get(point._replace(features=kept).id)):
            assert case.expectation.outputs == other.expectation.outputs, case.info.id
            compared += 1
    assert compared > 2000


def test_every_version_attribute_and_optional_part_of_a_schema_is_used(uses):
    missing = []
    for operator, nodes in uses.items():
        opsets = {model.opset_import[0].version for _, model in nodes}
        versions = {schema_at(operator, opset).version for opset in opsets if schema_at(operator, opset)}
        attributes = {attribute.name for node, _ in nodes for attribute in node.attribute}
        for version in versions_of(operator):
            schema = schema_at(operator, version)
            if (
                not schema
                or (operator, version) in UNJUDGED_VERSIONS
                or is_unjudged(operator, [f"opset={version}"])
            ):
                continue
            since = 12 if RULES[operator].plain.steady and version < 12 else version
            missing += [(operator, version)] if since == version and version not in versions else []
            if version >= 7:
                missing += [(operator, name) for name in schema.attributes.keys() - attributes]
                filled = {at for node, _ in nodes for at, name in enumerate(node.input) if name}
                missing += [(operator, one.name) for at, one in enumerate(schema.inputs) if at not in filled]
        if (
            versions_of(operator)
            and (schema := schema_at(operator, max(versions)))
            and schema.max_outputs < 9
        ):
            filled = {at for node, _ in nodes for at, name in enumerate(node.output) if name}
            missing += [(operator, f"output {at}") for at in range(schema.max_outputs) if at not in filled]
    assert set(missing) == UNJUDGED_ATTRIBUTES


def test_every_dtype_of_an_operators_first_operand_is_used(cases):
    missing = []
    for operator, rule in RULES.items():
        if rule.plain.text or rule.plain.typed_by:
            continue
        own = [case for name, case in cases.items() if name.startswith(f"sweep/{operator}/")]
        fed = {entry.value.dtype for case in own for entry in case.program.inputs}
        schemas = filter(None, (schema_at(operator, version) for version in versions_of(operator)))
        for dtype in {dtype for schema in schemas for dtype in schema.inputs[0].dtypes} - fed:
            listed = f"sweep/{operator}/dtype={dtype}" in cases
            missing += [] if listed or is_unjudged(operator, [f"dtype={dtype}"]) else [(operator, dtype)]
    assert missing == []


def test_the_quick_part_is_a_fifth_with_every_operator(cases):
    quick = {case.info.id for case in sweep.listed_as_quick(None)}
    assert 0.19 < len(quick) / len(cases) < 0.21
    assert {f"sweep/{operator}/plain" for operator in RULES} <= quick <= cases.keys()
    both = RunOptions(suite=["sweep,sweep-quick"], keyword="sweep/Abs/plain").selected_cases()
    assert [(case.info.id, case.info.suite) for case in both] == [("sweep/Abs/plain", "sweep")]
    assert not any(case.info.suite == "sweep" for case in RunOptions(keyword="add").selected_cases())


@pytest.mark.parametrize(
    ("name", "unspecified"),
    [
        ("ReduceMin/holds=nan-first", "ONNX does not say how ReduceMin treats NaN."),
        ("Softmax/holds=inf-last", "ONNX does not say how Softmax treats an infinity."),
        (
            "Sub/dtype=uint8",
            "ONNX does not say how Sub rounds or wraps a result that its integer type lacks.",
        ),
        ("MaxRoiPool/plain", "No two oracles agree on MaxRoiPool here."),
        (
            "Resize/uneven-scales",
            "ONNX does not say how Resize rounds a coordinate that lies on the border of two pixels.",
        ),
        ("Resize/nearest_mode=floor", None),
        ("Cast/dtype=int4", "Nothing says how values of less than a byte are packed for TVM."),
        ("Cast/dtype=int64", None),
        ("Add/holds=nan-spread", None),
        ("Max/holds=minus-inf-spread", None),
        ("Abs/dtype=bfloat16", None),
        ("Max/dtype=int64+holds=int-max-spread", None),
    ],
)
def test_values_are_unspecified_only_where_onnx_is_silent(cases, name, unspecified):
    assert cases[f"sweep/{name}"].expectation.unspecified == unspecified


@pytest.mark.tvm
@pytest.mark.parametrize("name", [RELAY_BUILD, RELAX_BUILD])
def test_every_operator_of_an_importer_has_a_rule(name):
    python = LocalBackend().provision(select_builds([name])[0], None, print).python
    pattern = "relay/frontend/onnx.py" if name == RELAY_BUILD else "relax/frontend/onnx/onnx_frontend.py"
    (source,) = python.parent.parent.glob(f"lib/*/site-packages/tvm/{pattern}")
    table = source.read_text().split("def _get_convert_map")[1].split("\nclass ")[0]
    operators = set(re.findall(r'^\s+"(\w+)":', table, re.MULTILINE))
    assert len(operators) > 150 and operators - RULES.keys() <= NO_OPERATORS


@pytest.mark.tvm
def test_the_grid_shows_faults_that_no_rule_was_written_for():
    wanted = {
        "Atan/dtype=float16": ("error", None),
        "Expand/shape=1,4+fed=all": ("wrong", "shape"),
        "Max/holds=minus-inf-spread": ("wrong", "values"),
        "NonMaxSuppression/center_point_box=1+dims=unnamed": ("crash", None),
        "OneHot/plain": ("wrong", "dtype"),
        "ReduceMin/holds=nan-first": ("wrong", "unspecified"),
        "TopK/opset=10": ("wrong", "shape"),
        "Atan/plain": ("pass", None),
    }
    keywords = [f"sweep/{name}" for name in wanted]
    cells = tvm_matrix.run(
        keyword=keywords, tvm="0.27", frontend="relax", target="cpu", backend="local", jobs=1
    ).cells
    seen = {
        cell.case.removeprefix("sweep/"): (cell.outcome, cell.mismatch and cell.mismatch.aspect)
        for cell in cells
    }
    assert wanted.items() <= seen.items()


@pytest.mark.tvm
@pytest.mark.parametrize(("build", "frontend"), [(RELAY_BUILD, "relay"), (RELAX_BUILD, "relax")])
def test_each_option_of_the_importer_gives_the_right_outputs(cases, build, frontend):
    names = [
        next(
            name
            for name in cases
            if name.endswith(f"/option={option}") and re.match(f"sweep/({some})/", name)
        )
        for option, some in (
            ("keep-params", "Gemm"),
            ("given-shapes", r"[A-S]\w{2,4}"),
            ("raw-names", r"\w{3,8}"),
        )
    ]
    assert len({cases[name].info.digest for name in names}) == 3
    where = {"tvm": build, "frontend": frontend, "target": "cpu", "backend": "local", "jobs": 1}
    assert {
        cell.case: cell.outcome for cell in tvm_matrix.run(keyword=names, **where).cells
    } == dict.fromkeys(names, "pass")


if __name__ == "__main__":
    pins = {name: case.info.digest[:8] for name, case in every_case().items()} | (
        pinned() if PINS.exists() else {}
    )
    PINS.write_bytes(
        zstandard.compress("".join(f"{name} {pin}\n" for name, pin in sorted(pins.items())).encode(), 19)
    )
