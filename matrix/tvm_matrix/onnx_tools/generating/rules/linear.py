"""These rules are for products of matrices, attention, recurrent layers and the Fourier transform."""

from typing import Any

import numpy as np
from onnx import TensorProto

from tvm_matrix.onnx_tools.generating.calls import Form, Rule, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import Operand, data, fed, setting, weight

_EQUATIONS = {
    "implicit": ("ij,jk", (2, 3), (3, 4)),
    "implicit-out-of-order": ("kj,ji", (2, 3), (3, 4)),
    "transpose": ("ij->ji", (2, 3)),
    "implicit-transpose": ("ji", (2, 3)),
    "diagonal": ("ii->i", (3, 3)),
    "trace": ("ii", (3, 3)),
    "sum": ("ij->", (2, 3)),
    "inner": ("i,i", (3,), (3,)),
    "outer": ("i,j->ij", (2,), (3,)),
    "batch": ("bij,bjk->bik", (2, 3, 4), (2, 4, 5)),
    "ellipsis": ("...ij,...jk->...ik", (2, 3, 4), (2, 4, 5)),
    "ellipsis-that-broadcasts": ("...ij,...jk->...ik", (2, 3, 4), (1, 4, 5)),
    "three-operands": ("ij,jk,kl->il", (2, 3), (3, 4), (4, 2)),
    "spaces": ("i j, k j -> i k", (2, 3), (4, 3)),
    "capitals": ("iJ,Jk->ik", (2, 3), (3, 4)),
    "scalar": (",ij->ij", (), (2, 3)),
}
_HIDDEN, _FEATURES, _BATCH = 3, 4, 2


def _einsum(name: str, equation: Any, *shapes: Any) -> Form:
    operands = {"y": None} | {key: data(*shape) for key, shape in zip("xyz", shapes, strict=False)}
    return form(name, equation=equation, **operands)


def _recurrent(
    operator: str, gates: int, activations: list[str], outputs: int, *own: Form | list[Form]
) -> dict[str, Rule]:
    def weights(ways: int) -> dict[str, Operand]:
        return {"W": weight(ways, gates * _HIDDEN, _FEATURES), "R": weight(ways, gates * _HIDDEN, _HIDDEN)}

    plain = {
        "x": data(5, _BATCH, _FEATURES),
        **weights(1),
        "hidden_size": _HIDDEN,
        "outputs": outputs,
        "since": 7,
    }
    last_is_leaky = [*activations[:-1], "HardSigmoid"]
    return rules(
        operator,
        "combines",
        plain,
        form("with-bias", B=weight(1, 2 * gates * _HIDDEN)),
        form("with-initial-state", initial_h=data(1, _BATCH, _HIDDEN, domain="unit")),
        form("with-lengths", sequence_lens=fed([5, 3], "int32")),
        form("only-the-sequence", outputs=1),
        form("only-the-last-state", outputs=(False, True)),
        each("direction", "reverse"),
        each("direction", "bidirectional", **weights(2)),
        each("layout", 1),
        each("clip", 0.5),
        each("activations", activations),
        each("activation_alpha", [0.5], activation_beta=[0.25], activations=last_is_leaky),
        *own,
    )


RULES = {
    **rules(
        "MatMul",
        "combines",
        {"x": data(3, 4), "y": data(4, 5)},
        form("vectors", x=data(4), y=data(4)),
        form("vector-first", x=data(4)),
        form("vector-second", y=data(4)),
        form("batch-by-vector", x=data(2, 3, 4), y=data(4)),
        form("vector-by-batch", x=data(4), y=data(2, 4, 5)),
        form("batch-by-matrix", x=data(2, 3, 4)),
        form("matrix-by-batch", y=data(2, 4, 5)),
        form("batches", x=data(2, 3, 4), y=data(2, 4, 5)),
        form("batches-that-broadcast", x=data(2, 1, 3, 4), y=data(3, 4, 5)),
        form("empty", x=data(0, 4)),
        form("over-an-empty-axis", x=data(3, 0), y=data(0, 5)),
    ),
    **rules(
        "Gemm",
        "combines",
        {"x": data(3, 4), "y": weight(4, 5), "C": weight(3, 5)},
        each("transA", 1, x=data(4, 3)),
        each("transB", 1, y=weight(5, 4)),
        each("alpha", 0.5, 0.0),
        each("beta", 2.0, 0.0),
        form("no-bias", C=None),
        form("scalar-bias", C=weight()),
        form("bias-by-column", C=weight(5)),
        form("bias-by-row", C=weight(3, 1)),
        form("empty", x=data(0, 4), C=weight(5)),
    ),
    **rules(
        "Einsum",
        "combines",
        {"x": data(2, 3), "y": data(3, 4), "equation": "ij,jk->ik"},
        [_einsum(name, *call) for name, call in _EQUATIONS.items()],
    ),
    **rules(
        "Attention",
        "combines",
        {"Q": data(2, 2, 3, 4), "K": data(2, 2, 5, 4), "V": data(2, 2, 5, 6)},
        each("scale", 0.25),
        each("softcap", 1.5),
        each("is_causal", 1),
        each("softmax_precision", TensorProto.DOUBLE),
        each("left_window_size", 1),
        each("right_window_size", 1),
        each("qk_matmul_output_mode", 0, 1, 3, outputs=(True, False, False, True)),
        each("q_num_heads", 2, kv_num_heads=2, Q=data(2, 3, 8), K=data(2, 5, 8), V=data(2, 5, 12)),
        form("grouped-queries", Q=data(2, 4, 3, 4)),
        form("float-mask", attn_mask=data(3, 5)),
        form("bool-mask", attn_mask=fed(np.tri(3, 5, 1, bool), "bool")),
        form("with-past", past_key=data(2, 2, 2, 4), past_value=data(2, 2, 2, 6), outputs=3),
        form("with-lengths", nonpad_kv_seqlen=fed([5, 3])),
        form(
            "in-onnxruntimes-domain",
            text="out = com.microsoft.Attention<num_heads = 2>(Q, K, V, lengths)",
            dtypes=("float32",),
            Q=data(2, 3, 4),
            K=weight(4, 12),
            V=weight(12),
            lengths=fed([[1, 1, 1], [1, 1, 0]], "int32"),
        ),
    ),
    **_recurrent("RNN", 1, ["Relu"], 2),
    **_recurrent("GRU", 3, ["Sigmoid", "Relu"], 2, each("linear_before_reset", 1, B=weight(1, 6 * _HIDDEN))),
    **_recurrent(
        "LSTM",
        4,
        ["Sigmoid", "Tanh", "Relu"],
        3,
        each("input_forget", 1),
        form("with-initial-cell", initial_c=data(1, _BATCH, _HIDDEN, domain="unit")),
        form("with-peepholes", P=weight(1, 3 * _HIDDEN)),
    ),
    **rules(
        "DFT",
        "combines",
        {"x": data(2, 4, 1)},
        form("complex", x=data(2, 4, 2)),
        form("odd-length", x=data(2, 5, 1)),
        each("inverse", 1, x=data(2, 4, 2)),
        each("onesided", 1),
        each("dft_length", setting(3), setting(6)),
        each("axis", setting(2), setting(-2), x=data(2, 3, 4, 1)),
    ),
}
