"""The oracle says what a model should return, or that it is invalid, or that nothing can tell.

onnxruntime gives the outputs, unless a review of each node finds that it is wrong there, that it lacks the
node, or that ONNX leaves the result undefined. `ask` does that in an `Isolated` helper, because onnxruntime
and onnx's C++ can crash. Code that is in a helper already calls `consult`.
"""

import contextlib
from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple, TypeAlias

import onnx

from tvm_matrix.model import Case, Draw, Noise, Reading, UndefinedPlaces, Value
from tvm_matrix.onnx_tools.graphs import Specimen, attribute_of, default_opset
from tvm_matrix.onnx_tools.isolated import Isolated, OracleDied, OracleExhausted
from tvm_matrix.onnx_tools.onnx_models import all_nodes
from tvm_matrix.onnx_tools.tensor_checks import check_foreseen_outputs
from tvm_matrix.values import to_value

RANDOM_OPERATORS = {
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
    "Bernoulli",
    "Multinomial",
}


class Answer(NamedTuple):
    # "unknown": the model seems valid, but nothing can say what it should return.
    status: Literal["valid", "invalid", "unknown"]
    outputs: tuple[Value, ...] | None = None
    # Why onnxruntime did not give the outputs.
    reason: str = ""
    # Only running it was refused, so other inputs might do.
    at_run: bool = False
    # The outputs are random or undefined, which is no fault of the model or of the oracle.
    is_open: bool = False
    # These five are as in an `Expectation`.
    undefined: tuple[UndefinedPlaces, ...] = ()
    others: tuple[Reading, ...] = ()
    may_refuse: bool = False
    doubtful_inputs: bool = False
    unspecified: str | None = None
    # What a reader of the verdict should know of how it was reached.
    notes: tuple[str, ...] = ()
    # The outputs came with the model, as those of a conformance test do.
    given: bool = False

    @property
    def is_safe(self) -> bool:
        """Whether every implementation must run the model to its end on these inputs."""
        return not (self.may_refuse or self.doubtful_inputs)

    @property
    def is_defined(self) -> bool:
        return self.is_safe and not self.undefined

    @property
    def is_beyond_doubt(self) -> bool:
        """Whether a strict answer leaves one right result for every place of every output."""
        return self.status == "valid" and self.is_defined and not (self.unspecified or self.others)

    @property
    def has_noise(self) -> bool:
        """Whether onnxruntime can run the whole model to measure its noise."""
        return bool(self.outputs) and self.is_safe and not (self.given or self.reason)


# This is one draw of a model's inputs, with what the oracle says of it.
AnsweredDraw: TypeAlias = tuple[Specimen, Answer]


def ask(helper: Isolated, specimen: Specimen, second_opinions: bool = True, strict: bool = False) -> Answer:
    try:
        answer: Answer = helper.call(f"{__name__}:consult", specimen, second_opinions, strict)
    except OracleExhausted as error:
        return Answer("unknown", reason=f"onnxruntime ran out of time or memory ({error}).", at_run=True)
    except OracleDied as error:
        return Answer("unknown", reason=f"{str(error).replace('the oracle', 'onnxruntime')}.", at_run=True)
    return answer


def ask_types(helper: Isolated, model: onnx.ModelProto) -> dict[str, onnx.ValueInfoProto]:
    """Returns the type of each tensor, as far as it is declared or can be inferred."""
    values = helper.attempt(f"{__name__}:infer_types", model) or ()
    return {value.name: value for value in (*model.graph.output, *values, *model.graph.input)}


def consult(specimen: Specimen, second_opinions: bool = True, strict: bool = False) -> Answer:
    """Without `second_opinions` the outputs are the same, and the readings of other oracles are left out.

    A `strict` answer also says whether the values are unspecified. Generated cases need that, because they
    go where ONNX is silent on purpose.
    """
    # These imports are late, because the host does without onnxruntime.
    from tvm_matrix.onnx_tools.review import review
    from tvm_matrix.onnx_tools.validity import checker_complaint

    check_foreseen_outputs(*specimen)
    if drawn := _random_operators(specimen):
        answer = _by_onnxruntime(specimen)
        if answer.status != "valid":
            return answer
        return Answer("unknown", reason=f"The outputs of {', '.join(drawn)} are random.", is_open=True)
    found = review(specimen, second_opinions, strict)
    if found.overrules and not checker_complaint(specimen.model):
        if found.reading is None:
            reason = f"{' '.join(found.notes)} No oracle can compute the rest."
            return Answer("unknown", reason=reason, at_run=True, is_open=True)
        answer = Answer("valid", may_refuse=found.may_refuse, doubtful_inputs=found.derailed)
    else:
        answer = _by_onnxruntime(specimen)
        if answer.status != "valid":
            return answer
        if found.reading is None:
            return answer._replace(
                status="valid" if answer.outputs else "unknown", unspecified=found.unspecified
            )
    # onnxruntime returns only the bits of a type that numpy lacks.
    same_types = answer.outputs and _dtypes(answer.outputs) == _dtypes(found.reading.outputs)
    outputs = answer.outputs if same_types else found.reading.outputs
    lacking = [f"Judged by onnx's reference evaluator where needed, because {answer.reason}"]
    notes = (*lacking, *found.notes) if answer.reason else found.notes
    return answer._replace(
        outputs=outputs,
        undefined=found.reading.undefined,
        others=found.others,
        notes=notes,
        unspecified=found.unspecified,
    )


def _by_onnxruntime(specimen: Specimen) -> Answer:
    """A valid model that is beyond onnxruntime has a reason and no outputs."""
    from tvm_matrix.onnx_tools import runtimes
    from tvm_matrix.onnx_tools.validity import checker_complaint, is_invalid, tidy

    try:
        return Answer("valid", tuple(map(to_value, runtimes.run_onnxruntime(*specimen))))
    except runtimes.OracleLacksMemory as error:
        return Answer("unknown", reason=f"{error}.", at_run=True)
    except runtimes.OracleRefused as error:
        said, beyond = str(error.__cause__), runtimes.is_beyond_onnxruntime(error, specimen.model)
    if default_opset(specimen.model) > onnx.defs.onnx_opset_version():
        return Answer("unknown", reason=f"Its opset is newer than onnx {onnx.__version__} knows.")
    if not beyond:
        at_run = "while running" in said or "Got invalid dimensions" in said
        if is_invalid(specimen, said):
            return Answer("invalid", reason=f"onnxruntime refuses it: {tidy(said)}", at_run=at_run)
        reason = f"onnxruntime refuses it, and onnx itself finds no fault: {tidy(said)}"
        return Answer("unknown", reason=reason, at_run=at_run)
    if complaint := checker_complaint(specimen.model):
        return Answer("invalid", reason=f"onnx's checker refuses it: {complaint}")
    return Answer("valid", reason=f"onnxruntime cannot run it: {tidy(said)}")


def _dtypes(outputs: Sequence[Value]) -> list[str | None]:
    return [getattr(output, "dtype", None) for output in outputs]


def answered(case: Case, answers: Sequence[Answer], noise: Sequence[tuple[Noise, ...]]) -> Case:
    """Returns the case, expecting what the oracle said of each draw. `noise` is empty if it is not known."""
    first, expectation = answers[0], case.expectation
    if first.outputs is not None:
        draws = (
            Draw(outputs=one.outputs or (), undefined=one.undefined, others=one.others, noise=own)
            for one, own in zip_longest(answers, noise)
        )
        expectation = expectation.with_draws(*draws)
    unknown = first.status == "unknown"
    doubts = {
        "no_oracle": first.reason if unknown else None,
        "doubtful_inputs": (unknown and first.at_run) or any(one.doubtful_inputs for one in answers),
        "may_refuse": any(one.may_refuse for one in answers),
        "unspecified": first.unspecified,
    }
    note = " ".join(dict.fromkeys(note for one in answers for note in one.notes))
    return case.expecting(**dict(expectation) | doubts).with_info(note=note or None)


def infer_types(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    graph = model.graph
    with contextlib.suppress(Exception):
        graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    return [*graph.value_info, *graph.output]


def _random_operators(specimen: Specimen) -> list[str]:
    graph = specimen.model.graph
    nodes = [*all_nodes(graph), *(node for function in specimen.model.functions for node in function.node)]
    flags = {
        node.output[0]: attribute_of(node, "value", None) for node in nodes if node.op_type == "Constant"
    }
    flags |= {tensor.name: tensor for tensor in graph.initializer}

    def may_train(name: str) -> bool:
        if flags.get(name) is not None:
            return bool(onnx.numpy_helper.to_array(flags[name]).any())
        return bool(specimen.inputs[name].any()) if name in specimen.inputs else bool(name)

    training = (node for node in nodes if node.op_type == "Dropout" and any(map(may_train, node.input[2:])))
    return sorted({node.op_type for node in nodes} & RANDOM_OPERATORS | {node.op_type for node in training})
