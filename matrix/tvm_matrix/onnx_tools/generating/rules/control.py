"""These rules are for operators that need other nodes around them: bodies, sequences and random numbers."""

from typing import Any

from tvm_matrix.onnx_tools.generating.calls import Form, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import data, fed, setting

_TWO = {"x": data(2, 3), "y": data(2, 3)}
_SEQUENCE = "items = SequenceConstruct(x, y)"
_JOINED = "out = ConcatFromSequence<axis = 0>(changed)"
_LOOP_INPUTS = "int64 trip, bool going, $T[2,3] state"
_SUMMING = (
    f"""g ({_LOOP_INPUTS}) => (bool still, $T[2,3] next) {{ still = Identity(going) next = Add(state, y) }}"""
)
_SCANNING = (
    "g ($T[3] state, $T[3] row) => ($T[3] next, $T[3] seen) { next = Add(state, row) seen = Identity(next) }"
)


def _if(then: str, otherwise: str, outputs: str = "out", results: str = "a") -> str:
    bodies = (
        f"then_branch = t () => ({results}) {{ {then} }}, else_branch = e () => ({results}) {{ {otherwise} }}"
    )
    return f"{outputs} = If<{bodies}>(flag)"


def _scan(attribute: str = "") -> str:
    return f"out, out1 = Scan<num_scan_inputs = 1, {attribute} body = {_SCANNING}>(x, y)"


def _positions(text: str, *positions: int) -> list[Form]:
    return [form(f"position={at}", at=setting(at), text=text) for at in positions]


def _within(call: str, low: float, high: float) -> dict[str, Any]:
    """Random values cannot be compared, but their type, their shape and their range can."""
    bounds = "above = GreaterOrEqual(drawn, low) below = LessOrEqual(drawn, high)"
    text = f"drawn = {call} {bounds} out = And(above, below)"
    return {"text": text, "low": setting(low), "high": setting(high), "steady": True}


_FLOATS = "float16 float32 float64"
_NUMBERS = f"{_FLOATS} int32 int64"

RULES = {
    **rules(
        "If",
        "moves",
        {"text": _if("a = Identity(x)", "a = Identity(y)"), **_TWO, "flag": fed(True)},
        form("else", flag=fed(False)),
        form("condition-as-a-vector", flag=fed([True])),
        form("scalars", x=data(), y=data()),
        form("branches-of-two-sizes", y=data(4, 3), flag=fed(False), since=11),
        form("computing", text=_if("b = Add(x, y) a = Relu(b)", "a = Mul(x, y)")),
        form(
            "constant-branch",
            text=_if(
                "a = Constant<value_floats = [1.0, 2.0]>()", "a = Constant<value_floats = [3.0, 4.0]>()"
            ),
            x=None,
            y=None,
            since=12,
        ),
        form(
            "two-outputs",
            text=_if(
                "a = Identity(x) b = Identity(y)", "a = Identity(y) b = Identity(x)", "out, out1", "a, b"
            ),
            outputs=2,
        ),
        form("nested", text=_if(_if("c = Identity(x)", "c = Identity(y)", "a", "c"), "a = Identity(y)")),
    ),
    **rules(
        "Loop",
        "elementwise",
        {
            "text": f"out = Loop<body = {_SUMMING}>(trips, go, x)",
            **_TWO,
            "trips": setting(3),
            "go": setting(True),
            "since": 7,
        },
        each("trips", setting(0), setting(1)),
        form("never-entered", go=setting(False)),
        form("no-condition", text=f'out = Loop<body = {_SUMMING}>(trips, "", x)', go=None),
        form(
            "no-limit",
            text=f"""out = Loop<body = g ({_LOOP_INPUTS}) => (bool still, $T[2,3] next) {{
                still = Less(trip, trips) next = Add(state, y) }}>("", go, x)""",
            since=9,
        ),
        form(
            "with-a-scan-output",
            text=f"""out, out1 = Loop<body = g ({_LOOP_INPUTS}) => (bool still, $T[2,3] next, $T[2,3] seen) {{
                still = Identity(going) next = Add(state, y) seen = Identity(next) }}>(trips, go, x)""",
            outputs=2,
        ),
        dtypes=_NUMBERS,
    ),
    **rules(
        "Scan",
        "elementwise",
        {"text": _scan(), "x": data(3), "y": data(3, 3), "outputs": 2, "since": 9},
        [
            form(f"{name}=1", text=_scan(f"{name} = [1],"))
            for name in (
                "scan_input_axes",
                "scan_input_directions",
                "scan_output_axes",
                "scan_output_directions",
            )
        ],
        form("scan_input_axes=-1", text=_scan("scan_input_axes = [-1],"), since=11),
        dtypes=_NUMBERS,
    ),
    **rules(
        "SequenceConstruct",
        "moves",
        {"text": f"changed = SequenceConstruct(x, y) {_JOINED}", **_TWO, "since": 11},
        form("one-item", text=f"changed = SequenceConstruct(x) {_JOINED}", y=None),
        form("items-of-two-sizes", y=data(4, 3)),
    ),
    **rules(
        "SequenceAt",
        "moves",
        {"text": f"{_SEQUENCE} out = SequenceAt(items, at)", **_TWO, "at": setting(1), "since": 11},
        each("at", setting(0), setting(-1)),
        form("items-of-two-sizes", y=data(4, 3)),
    ),
    **rules(
        "SequenceLength",
        "moves",
        {"text": f"{_SEQUENCE} out = SequenceLength(items)", **_TWO, "since": 11},
        form(
            "of-an-empty-sequence", text="items = SequenceEmpty() out = SequenceLength(items)", x=None, y=None
        ),
    ),
    **rules(
        "SequenceEmpty",
        "moves",
        {
            "text": f"items = SequenceEmpty<dtype = $code>() changed = SequenceInsert(items, x) {_JOINED}",
            "x": data(2, 3),
            "since": 11,
        },
    ),
    **rules(
        "SequenceInsert",
        "moves",
        {
            "text": f"{_SEQUENCE} changed = SequenceInsert(items, z) {_JOINED}",
            **_TWO,
            "z": data(2, 3),
            "since": 11,
        },
        _positions(f"{_SEQUENCE} changed = SequenceInsert(items, z, at) {_JOINED}", 0, 1, -1),
    ),
    **rules(
        "SequenceErase",
        "moves",
        {"text": f"{_SEQUENCE} changed = SequenceErase(items) {_JOINED}", **_TWO, "since": 11},
        _positions(f"{_SEQUENCE} changed = SequenceErase(items, at) {_JOINED}", 0, 1, -2),
    ),
    **rules(
        "ConcatFromSequence",
        "moves",
        {"text": f"{_SEQUENCE} out = ConcatFromSequence<axis = 1>(items)", **_TWO, "since": 11},
        form("axis=-1", text=f"{_SEQUENCE} out = ConcatFromSequence<axis = -1>(items)"),
        form("new_axis=1", text=f"{_SEQUENCE} out = ConcatFromSequence<axis = 1, new_axis = 1>(items)"),
        form("new-last-axis", text=f"{_SEQUENCE} out = ConcatFromSequence<axis = -1, new_axis = 1>(items)"),
    ),
    **rules(
        "SplitToSequence",
        "moves",
        {
            "text": "items = SplitToSequence(x) out = SequenceAt(items, at)",
            "x": data(5, 4),
            "at": setting(1),
            "since": 11,
        },
        form("keepdims=0", text="items = SplitToSequence<keepdims = 0>(x) out = SequenceAt(items, at)"),
        form("axis=-1", text="items = SplitToSequence<axis = -1>(x) out = SequenceAt(items, at)"),
        each(
            "split",
            setting(3),
            setting([1, 4]),
            text="items = SplitToSequence(x, split) out = SequenceAt(items, at)",
        ),
    ),
    **rules(
        "Optional OptionalGetElement",
        "moves",
        {"text": "held = Optional(x) out = OptionalGetElement(held)", "x": data(2, 3), "since": 15},
        form("scalar", x=data()),
        form("of-a-plain-tensor", text="out = OptionalGetElement(x)", since=18),
        form(
            "with-its-type",
            text="held = Optional<type: type_proto = $T[2,3]>(x) out = OptionalGetElement(held)",
        ),
        dtypes=f"{_NUMBERS} uint8 bool",
    ),
    **rules(
        "OptionalHasElement",
        "moves",
        {"text": "held = Optional(x) out = OptionalHasElement(held)", "x": data(2, 3), "since": 15},
        form(
            "of-nothing",
            text="held = Optional<type: type_proto = float[2]>() out = OptionalHasElement(held)",
            x=None,
        ),
        form("of-a-plain-tensor", text="out = OptionalHasElement(x)", since=18),
        dtypes=f"{_NUMBERS} uint8 bool",
    ),
    **rules(
        "RandomUniform",
        "moves",
        {**_within("RandomUniform<shape = [2, 3], dtype = $code>()", 0.0, 1.0), "since": 12},
        form(
            "with-bounds",
            **_within(
                "RandomUniform<shape = [2, 3], dtype = $code, low = 4.0, high = 5.0, seed = 1.0>()", 4.0, 5.0
            ),
        ),
        dtypes="float64",
    ),
    **rules(
        "RandomUniformLike",
        "moves",
        {**_within("RandomUniformLike(x)", 0.0, 1.0), "x": data(2, 3), "since": 12},
        form("with-bounds", **_within("RandomUniformLike<low = 4.0, high = 5.0, seed = 1.0>(x)", 4.0, 5.0)),
        form(
            "like-integers",
            **_within("RandomUniformLike<dtype = $code>(x)", 0.0, 1.0),
            x=data(2, 3, dtype="int64"),
        ),
        dtypes="float64",
    ),
    **rules(
        "RandomNormal",
        "moves",
        {**_within("RandomNormal<shape = [2, 3], dtype = $code>()", -9.0, 9.0), "since": 12},
        form(
            "with-mean-and-scale",
            **_within(
                "RandomNormal<shape = [2, 3], dtype = $code, mean = 20.0, scale = 0.01, seed = 1.0>()",
                19.9,
                20.1,
            ),
        ),
        dtypes="float64",
    ),
    **rules(
        "RandomNormalLike",
        "moves",
        {**_within("RandomNormalLike(x)", -9.0, 9.0), "x": data(2, 3), "since": 12},
        form(
            "with-mean-and-scale",
            **_within("RandomNormalLike<mean = 20.0, scale = 0.01, seed = 1.0>(x)", 19.9, 20.1),
        ),
        form(
            "like-integers",
            **_within("RandomNormalLike<dtype = $code>(x)", -9.0, 9.0),
            x=data(2, 3, dtype="int64"),
        ),
        dtypes="float64",
    ),
    **rules(
        "Bernoulli",
        "moves",
        {**_within("Bernoulli(x)", 0.0, 1.0), "x": fed([[0.25, 0.5], [0.0, 1.0]]), "since": 15},
        form("with-seed-and-dtype", **_within("Bernoulli<seed = 1.0, dtype = $code>(x)", 0.0, 1.0)),
        dtypes="float64",
    ),
    **rules(
        "Multinomial",
        "moves",
        {
            "text": "drawn = Multinomial(x) out = Shape(drawn)",
            "x": data(2, 3, domain="positive"),
            "steady": True,
            "since": 7,
        },
        form(
            "sample_size=4",
            text="drawn = Multinomial<sample_size = 4, dtype = 7, seed = 1.0>(x) out = Shape(drawn)",
        ),
        dtypes="float32",
    ),
}
