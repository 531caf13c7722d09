"""The table of operators' changes, against onnx's schemas."""

import collections
import re

import onnx
import pytest

from tvm_matrix.onnx_tools.opset_changes import CHANGED, CHANGED_FOR, EXTENDED, FLOOR, NEW_TYPES
from tvm_matrix.onnx_tools.opsets import least_opset


def versions_in(table):
    return [(operator, version) for version, operators in table.items() for operator in operators.split()]


def before_and_after(operator, version):
    return onnx.defs.get_schema(operator, version - 1), onnx.defs.get_schema(operator, version)


def words(schema):
    attributes = [
        f"{name} {a.default_value} {a.description}" for name, a in sorted(schema.attributes.items())
    ]
    operands = [f"{item.name} {item.description}" for item in (*schema.inputs, *schema.outputs)]
    return " ".join([schema.doc or "", *attributes, *operands]).split()


def test_each_new_version_of_an_operator_is_sorted_once():
    renewed = [
        (schema.name, schema.since_version)
        for schema in onnx.defs.get_all_schemas_with_history()
        if not schema.domain
        and schema.since_version > FLOOR
        and onnx.defs.has(schema.name, schema.since_version - 1)
    ]
    listed = [*versions_in(NEW_TYPES), *versions_in(EXTENDED), *versions_in(CHANGED), *CHANGED_FOR]
    assert collections.Counter(listed) == collections.Counter(renewed)


def test_a_version_with_only_new_types_has_the_same_text():
    for key in versions_in(NEW_TYPES):
        old, new = before_and_after(*key)
        assert words(old) == words(new), key


def test_an_extended_version_keeps_its_defaults_its_operands_and_its_choices():
    for key in versions_in(EXTENDED):
        old, new = before_and_after(*key)
        assert [item.name for item in old.inputs] == [item.name for item in new.inputs][: len(old.inputs)], (
            key
        )
        for name in old.attributes.keys() & new.attributes.keys():
            was, now = old.attributes[name], new.attributes[name]
            assert was.default_value == now.default_value, (key, name)
            if now.type == onnx.defs.OpSchema.AttrType.STRING:
                choices = re.findall(r"""["'`](\w+)["'`]""", now.description)
                assert all(choice in was.description for choice in choices), (key, name)


@pytest.mark.parametrize(
    ("node", "opset", "least"),
    [
        ("MatMul(a, a)", 23, 13),
        ("Gelu(a)", 23, 20),
        ("ReduceMax(a, axes)", 23, 18),
        ('Pad<mode="wrap">(a, pads)', 23, 19),
        ('ScatterElements<reduction="mean">(a, i, a)', 29, 29),
        ('ScatterElements<reduction="add">(a, i, a)', 29, 16),
        ('BitShift<direction="LEFT">(u, u)', 28, 28),
        ("Cast<to=18>(a)", 25, 24),
        ("Cast<to=17>(a)", 25, 19),
        ("Cast<to=6>(a)", 25, 13),
        ("Gemm(a, a)", 29, 13),
    ],
)
def test_an_older_opset_is_offered_only_where_it_means_the_same(node, opset, least):
    inputs = "float[2,2] a, int64[1] axes, int64[4] pads, int64[2,2] i, uint8[2] u"
    source = f'<ir_version: 10, opset_import: ["" : {opset}]> g ({inputs}) => (y) {{ y = {node} }}'
    assert least_opset(onnx.parser.parse_model(source)) == least
