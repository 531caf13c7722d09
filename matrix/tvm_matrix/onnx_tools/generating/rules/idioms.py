"""These forms are the short chains that exporters write for one line of a framework's code."""

import re
from typing import Any

import numpy as np

from tvm_matrix.onnx_tools.generating.calls import Form, Rule, form
from tvm_matrix.onnx_tools.generating.operands import Operand, data, fed, setting, weight

# The constants that the chains use, by name.
_CONSTANTS = {
    **{f"at{number}": setting(number) for number in range(4)},
    **{f"list{number}": setting([number]) for number in range(5)},
    "last": setting([-1]),
    "minus_one": setting(-1),
    "largest": setting([2**63 - 1]),
    "lowest": setting([-(2**63) + 1]),
    "nothing": setting(0.0),
    "half": setting(0.5),
    "one": setting(1.0),
    "two": setting(2.0),
    "tiny": setting(0.001),
    "hidden": setting(-np.inf),
}
_TOKENS, _IMAGE = data(2, 3, 4), data(2, 4, 3, 5)
_BATCH = "shape = Shape(x) batch0 = Gather(shape, at0) batch = Unsqueeze(batch0, list0)"
_LENGTH = "length0 = Gather(shape, at1) length = Unsqueeze(length0, list0)"
_ONES = "ConstantOfShape<value = int64[1] {1}>"
_MASK = fed([[1, 1, 1], [1, 1, 0]])


def _idiom(operator: str, name: str, text: str, x: Operand = _TOKENS, **others: Any) -> tuple[str, Form]:
    words = set(re.findall(r"\w+", text))
    constants = {key: value for key, value in _CONSTANTS.items() if key in words}
    return operator, form(
        f"idiom-{name}", text=text, since=14, until=17, dtypes=("float16",), x=x, **constants, **others
    )


_IDIOMS = [
    _idiom("Reshape", "flatten-by-size", f"{_BATCH} to = Concat<axis = 0>(batch, last) out = Reshape(x, to)"),
    _idiom(
        "Reshape",
        "split-heads",
        f"""
        {_BATCH}
        {_LENGTH}
        to = Concat<axis = 0>(batch, length, list2, list2)
        heads = Reshape(x, to)
        out = Transpose<perm = [0, 2, 1, 3]>(heads)
        """,
    ),
    _idiom(
        "Reshape",
        "merge-batch-and-length",
        f"""
        {_BATCH}
        {_LENGTH}
        rows = Mul(batch, length)
        to = Concat<axis = 0>(rows, last)
        out = Reshape(x, to)
        """,
    ),
    _idiom(
        "Reshape",
        "keep-leading-axes",
        """
        shape = Shape(x)
        lead = Slice(shape, list0, last)
        to = Concat<axis = 0>(lead, list2, last)
        out = Reshape(x, to)
        """,
    ),
    _idiom(
        "Reshape",
        "shape-through-int32",
        """
        shape = Shape(y)
        short = Cast<to = 6>(shape)
        to = Cast<to = 7>(short)
        out = Reshape(x, to)
        """,
        y=data(4, 6),
    ),
    _idiom(
        "Reshape",
        "size-by-product",
        "shape = Shape(x) size = ReduceProd<keepdims = 1>(shape) out = Reshape(x, size)",
    ),
    _idiom(
        "Expand",
        "keep-size-by-minus-one",
        f"""
        {_BATCH}
        asked = Concat<axis = 0>(batch, last, last)
        rank = Shape(asked)
        ones = {_ONES}(rank)
        minus = Mul(ones, minus_one)
        kept = Equal(asked, minus)
        to = Where(kept, ones, asked)
        out = Expand(y, to)
        """,
        y=weight(1, 1, 4),
    ),
    _idiom("Expand", "expand-as", "shape = Shape(x) out = Expand(y, shape)", y=data(3, 1)),
    _idiom(
        "Expand",
        "repeat-key-heads",
        f"""
        {_BATCH}
        {_LENGTH}
        wide = Unsqueeze(x, list2)
        to = Concat<axis = 0>(batch, length, list2, list4)
        many = Expand(wide, to)
        flat = Concat<axis = 0>(batch, last, list4)
        out = Reshape(many, flat)
        """,
    ),
    _idiom(
        "Tile",
        "repeat-by-batch",
        f"""
        {_BATCH}
        times = Concat<axis = 0>(batch, list1, list1)
        token = Tile(y, times)
        out = Concat<axis = 1>(token, x)
        """,
        y=weight(1, 1, 4),
    ),
    _idiom(
        "Pad",
        "pads-in-torch-order",
        """
        count = Shape(given)
        rest = Sub(six, count)
        zeros = ConstantOfShape<value = int64[1] {0}>(rest)
        every = Concat<axis = 0>(given, zeros)
        pairs = Reshape(every, by_two)
        back = Slice(pairs, last, lowest, list0, last)
        sides = Transpose(back)
        flat = Reshape(sides, last)
        pads = Cast<to = 7>(flat)
        out = Pad(x, pads)
        """,
        given=setting([1, 2]),
        six=setting([6]),
        by_two=setting([-1, 2]),
    ),
    _idiom(
        "Slice",
        "chunk-in-halves",
        """
        shape = Shape(x)
        width = Gather(shape, last)
        up = Add(width, list1)
        middle = Div(up, list2)
        left = Slice(x, list0, middle, last)
        right = Slice(x, middle, largest, last)
        out = Mul(left, right)
        """,
    ),
    _idiom(
        "Slice",
        "rotate-half",
        """
        left = Slice(x, list0, list2, last)
        right = Slice(x, list2, largest, last)
        minus = Neg(right)
        out = Concat<axis = -1>(minus, left)
        """,
    ),
    _idiom(
        "Slice",
        "positions-up-to-length",
        f"""
        shape = Shape(x)
        {_LENGTH}
        used = Slice(table, list0, length, list1)
        out = Add(x, used)
        """,
        table=weight(1, 8, 4),
    ),
    _idiom(
        "Slice",
        "roll",
        """
        tail = Slice(x, last, largest, list1)
        head = Slice(x, list0, last, list1)
        out = Concat<axis = 1>(tail, head)
        """,
    ),
    _idiom(
        "Gather",
        "last-token",
        """
        shape = Shape(x)
        length = Gather(shape, at1)
        at = Sub(length, at1)
        out = Gather<axis = 1>(x, at)
        """,
    ),
    _idiom(
        "Range",
        "position-ids",
        """
        shape = Shape(x)
        length = Gather(shape, at1)
        ids = Range(at0, length, at1)
        found = Gather(table, ids)
        out = Add(x, found)
        """,
        table=weight(8, 4),
    ),
    _idiom(
        "Range",
        "causal-mask",
        """
        shape = Shape(x)
        length = Gather(shape, at1)
        ids = Range(at0, length, at1)
        rows = Unsqueeze(ids, list1)
        seen = LessOrEqual(ids, rows)
        scores = Where(seen, x, hidden)
        out = Softmax(scores)
        """,
        x=data(2, 3, 3),
    ),
    _idiom(
        "Trilu",
        "causal-mask",
        f"""
        shape = Shape(x)
        {_LENGTH}
        square = Concat<axis = 0>(length, length)
        ones = {_ONES}(square)
        lower = Trilu<upper = 0>(ones)
        masked = Equal(lower, at0)
        out = Where(masked, hidden, x)
        """,
        x=data(2, 3, 3),
    ),
    _idiom(
        "ConstantOfShape",
        "zeros-like",
        """
        shape = Shape(x)
        zeros = ConstantOfShape(shape)
        typed = Cast<to = $code>(zeros)
        out = Concat<axis = 1>(typed, x)
        """,
    ),
    _idiom(
        "Softmax",
        "attention",
        """
        keys = Transpose<perm = [0, 2, 1]>(x)
        scores = MatMul(x, keys)
        shape = Shape(x)
        width = Gather(shape, minus_one)
        real = Cast<to = $code>(width)
        root = Sqrt(real)
        scaled = Div(scores, root)
        weights = Softmax(scaled)
        out = MatMul(weights, x)
        """,
        x=data(2, 3, 4, domain="unit"),
    ),
    _idiom(
        "ReduceSum",
        "mean-over-a-mask",
        """
        wide = Unsqueeze(mask, last)
        real = Cast<to = $code>(wide)
        kept = Mul(x, real)
        total = ReduceSum<keepdims = 0>(kept, list1)
        count = ReduceSum<keepdims = 0>(real, list1)
        safe = Clip(count, tiny)
        out = Div(total, safe)
        """,
        mask=_MASK,
    ),
    _idiom(
        "CumSum",
        "positions-from-a-mask",
        "counted = CumSum(mask, at1) ids = Mul(counted, mask) out = Gather(x, ids)",
        x=data(5, 4),
        mask=_MASK,
    ),
    _idiom(
        "ReduceMean",
        "layer-norm",
        """
        mean = ReduceMean<axes = [-1]>(x)
        centred = Sub(x, mean)
        square = Pow(centred, two)
        variance = ReduceMean<axes = [-1]>(square)
        safe = Add(variance, tiny)
        deviation = Sqrt(safe)
        out = Div(centred, deviation)
        """,
    ),
    _idiom(
        "ReduceMean",
        "rms-norm",
        """
        square = Pow(x, two)
        mean = ReduceMean<axes = [-1]>(square)
        safe = Add(mean, tiny)
        root = Sqrt(safe)
        inverse = Div(one, root)
        out = Mul(x, inverse)
        """,
    ),
    _idiom(
        "ReduceL2",
        "normalize",
        """
        norm = ReduceL2<axes = [-1]>(x)
        safe = Clip(norm, tiny)
        shape = Shape(x)
        wide = Expand(safe, shape)
        out = Div(x, wide)
        """,
    ),
    _idiom(
        "Erf",
        "gelu",
        """
        root = Sqrt(two)
        scaled = Div(x, root)
        erf = Erf(scaled)
        up = Add(erf, one)
        product = Mul(x, up)
        out = Mul(product, half)
        """,
    ),
    _idiom("Sigmoid", "silu", "gate = Sigmoid(x) out = Mul(x, gate)"),
    _idiom(
        "InstanceNormalization",
        "group-norm",
        """
        groups = Reshape(x, by_group)
        normal = InstanceNormalization(groups, scale, bias)
        shape = Shape(x)
        out = Reshape(normal, shape)
        """,
        x=_IMAGE,
        by_group=setting([0, 2, -1]),
        scale=weight(2),
        bias=weight(2),
    ),
    _idiom(
        "Resize",
        "to-the-size-of-another",
        """
        shape = Shape(x)
        lead = Slice(shape, list0, list2)
        other = Shape(y)
        size = Slice(other, list2, list4)
        sizes = Concat<axis = 0>(lead, size)
        out = Resize<mode = "linear">(x, "", "", sizes)
        """,
        x=_IMAGE,
        y=data(2, 1, 6, 7),
    ),
    _idiom(
        "Resize",
        "sizes-through-floats",
        """
        shape = Shape(x)
        real = Cast<to = 1>(shape)
        scaled = Mul(real, factors)
        whole = Floor(scaled)
        sizes = Cast<to = 7>(whole)
        out = Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(x, "", "", sizes)
        """,
        x=_IMAGE,
        factors=setting([1.0, 1.0, 2.0, 2.0], "float32"),
    ),
    _idiom(
        "Conv",
        "channels-last",
        """
        first = Transpose<perm = [0, 3, 1, 2]>(x)
        convolved = Conv<pads = [1, 1, 1, 1]>(first, kernel)
        out = Transpose<perm = [0, 2, 3, 1]>(convolved)
        """,
        x=data(2, 3, 5, 4),
        kernel=weight(2, 4, 3, 3),
    ),
    _idiom(
        "Conv",
        "with-norm-and-activation",
        """
        convolved = Conv(x, kernel)
        normal = BatchNormalization(convolved, scale, scale, scale, variance)
        out = Relu(normal)
        """,
        x=_IMAGE,
        kernel=weight(3, 4, 2, 2),
        scale=weight(3),
        variance=weight(3, domain="positive"),
    ),
    _idiom(
        "MatMul",
        "dequantised-weights",
        """
        real = DequantizeLinear(bytes, scale, zero)
        typed = Cast<to = $code>(real)
        out = MatMul(x, typed)
        """,
        bytes=weight(4, 5, domain="any", dtype="int8"),
        scale=setting(0.125, "float32"),
        zero=setting(0, "int8"),
    ),
    _idiom(
        "NonZero",
        "pick-by-mask",
        """
        chosen = Greater(x, nothing)
        places = NonZero(chosen)
        rows = Transpose(places)
        out = GatherND(x, rows)
        """,
    ),
    _idiom(
        "TopK",
        "gather-the-best",
        "best, places = TopK(x, list2) out = GatherElements<axis = -1>(y, places)",
        y=_TOKENS,
    ),
    _idiom(
        "ScatterND",
        "assign-to-a-slice",
        """
        shape = Shape(x)
        rows = Gather(shape, at0)
        every = Range(at0, rows, at1)
        some = Slice(every, list1, largest)
        places = Unsqueeze(some, last)
        kept = Slice(y, list1, largest)
        out = ScatterND(x, places, kept)
        """,
        y=_TOKENS,
    ),
    _idiom(
        "If",
        "squeeze-if-one",
        """
        shape = Shape(x)
        size = Gather(shape, list1)
        flag = Equal(size, list1)
        out = If<then_branch = t () => (a) { a = Squeeze(x, list1) },
            else_branch = e () => (b) { b = ReduceMax<axes = [1], keepdims = 0>(x) }>(flag)
        """,
        x=data(2, 1, 4),
    ),
    _idiom(
        "Concat",
        "append-to-a-cache",
        "out = Concat<axis = 1>(x, y) shape = Shape(out) out1 = Gather(shape, at1)",
        x=data(2, 5, 4),
        y=_TOKENS,
        outputs=2,
    ),
]


def with_idioms(by_operator: dict[str, Rule]) -> dict[str, Rule]:
    """Adds each idiom to the forms of its main operator. It takes none of the plain call's arguments."""
    for operator, (name, changes) in _IDIOMS:
        rule = by_operator[operator]
        whole = Form(name, {**dict.fromkeys(rule.plain.arguments), "outputs": 1, **changes})
        by_operator[operator] = rule._replace(forms={**rule.forms, name: whole})
    return by_operator
