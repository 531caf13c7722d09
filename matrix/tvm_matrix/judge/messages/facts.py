"""This module finds a case's facts in a message, and derives facts for a model that declares none."""

import re
from collections.abc import Sequence

from tvm_matrix.judge.messages.capture import Capture
from tvm_matrix.judge.messages.split import split
from tvm_matrix.judge.messages.text import DTYPE, NUMBER
from tvm_matrix.model import Facts, NodeFacts

_TOKEN = re.compile(rf"{NUMBER}|\w++")
_IDENTIFIER = re.compile(r"[A-Za-z]\w*+")
# Digits that count something else: `shape[1]`, `dim 0`, `#2`, `%3`.
_ORDINAL = re.compile(
    r"(?<=[a-z_])(?<!Tensor)\[\d\]|\b(?:at dim|dimension|argument|version) \d\b"
    r"|[#%]\d{1,4}|(?:\(|, )\d{1,2}: "
)
_DTYPE = re.compile(DTYPE)
# Names that are also words of TVM's messages.
_COMMON_WORDS = (
    "input inputs output outputs data shape axis axes weight bias index indices value values tensor "
    "size sizes scale condition pads result target kernel split start end min max in out to"
)
_COMMON = frozenset(_COMMON_WORDS.split())
# Operators whose names, in lower case, are plain words too.
_PLAIN_WORDS = "shape size range equal less greater not and or if constant where sum min max mean take"
_PLAIN_OPERATORS = frozenset(_PLAIN_WORDS.split())
# ONNX operators that TVM calls by another name.
_ALIASES = {
    "mul": ("multiply",),
    "sub": ("subtract",),
    "div": ("divide",),
    "pow": ("power",),
    "gemm": ("dense", "matmul"),
    "matmul": ("dense", "batchmatmul"),
    "gather": ("take",),
    "concat": ("concatenate",),
    "concatenate": ("concat",),
    "transpose": ("permutedims",),
    "permutedims": ("transpose",),
    "slice": ("stridedslice",),
    "unsqueeze": ("expanddims",),
    "expand": ("broadcastto",),
    "cast": ("astype",),
    "batchnormalization": ("batchnorm",),
    "layernormalization": ("layernorm",),
}


def _tokens(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(text.lower()))} "


def without_ordinals(text: str) -> str:
    return _ORDINAL.sub(" ", text)


def values_in(text: str, values: Sequence[str]) -> list[str]:
    """Returns the values that the text gives, each as the alternative that it uses."""
    said = _tokens(without_ordinals(text))
    found = (
        next((v for v in value.split("|") if v.strip() and _tokens(v) in said), None) for value in values
    )
    return [value for value in found if value]


def _squash(name: str) -> str:
    return re.sub(r"[123]d(?=$|transpose)", "", name.removesuffix("Rel").lower().replace("_", ""))


def operator_in(text: str, op: str) -> str | None:
    """Returns the word with which the text names the operator."""
    wanted = {_squash(name.rpartition(".")[2]) for name in op.split("|")}
    wanted |= {alias for name in wanted for alias in _ALIASES.get(name, ())}
    wanted |= {name.removeprefix("reduce") for name in wanted} - {""}
    for word in _IDENTIFIER.finditer(text):
        if _squash(word[0]) in wanted:
            as_code = text[word.start() - 1 : word.start()] == "." or text.startswith("(", word.end())
            if as_code or word[0] not in _PLAIN_OPERATORS:
                return word[0]
    return None


def name_in(text: str, names: Sequence[str], *, code: bool = False) -> str | None:
    """Finds the first of the user's names in the text. In prose, one like `x` or `shape` must be set off."""
    for name in names:
        if not name or name not in text:
            continue
        common = not code and (len(name) < 3 or name.lower() in _COMMON)
        word = re.escape(name)
        set_off = (
            rf"(?:['\"`%]|param=|Name: ){word}(?![\w=])|\bR\.[\w.]{{1,40}}\((?:\w{{1,40}}, ){{0,8}}{word}[,)]"
        )
        if not name.isdigit() and re.search(set_off if common else rf"(?<![\w.]){word}(?![\w=])", text):
            return name
    return None


def derive_facts(capture: Capture, nodes: Sequence[NodeFacts]) -> Facts:
    """Returns the facts of the node that the output points to, or of the only node, or else none."""
    output = split(capture)
    text = " ".join(diagnostic.text for diagnostic in output.diagnostics if diagnostic.source != "warning")
    inputs = output.converting.inputs if output.converting else ""
    if output.converting:
        nodes = [node for node in nodes if node.op == output.converting.op] or nodes
    named = {op: operator_in(text, op) is not None for op in {node.op for node in nodes}}
    given = set(values_in(text, list({value for node in nodes for value in node.values})))

    def evidence(node: NodeFacts) -> tuple[bool, int, int]:
        names = sum(bool(name_in(text, [name]) or name_in(inputs, [name], code=True)) for name in node.names)
        return named[node.op], names, sum(value in given and not _DTYPE.match(value) for value in node.values)

    node = max(nodes, key=evidence, default=None)
    if node is None or (len(nodes) > 1 and not output.converting and not any(evidence(node))):
        return Facts()
    # The graph does not say which values offend, so any of the node's own will do, even single sizes.
    parts = [part.strip() for value in node.values for part in value.split(",")]
    mentioned = values_in(text, list(dict.fromkeys(part for part in parts if part not in ("0", "1"))))
    return Facts(op=node.op, names=node.names, values=tuple(mentioned or node.values))
