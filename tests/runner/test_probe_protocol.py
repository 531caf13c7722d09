"""The host's side of the protocol, against a probe that says anything."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tvm_matrix import model
from tvm_matrix.environments.process import ProcessChannel
from tvm_matrix.errors import Broken
from tvm_matrix.judge.cells import judge_cell
from tvm_matrix.model import (
    OUTCOMES,
    BuildInfo,
    CaseInfo,
    CellKey,
    Expectation,
    Observation,
    OnnxProgram,
    Tensor,
)
from tvm_matrix.probe import protocol
from tvm_matrix.runner import probe_client
from tvm_matrix.runner.probe_client import MARK, Limits, Probe, Request

REQUEST = Request(
    program=OnnxProgram(kind="onnx", model=""),
    frontend="relax",
    target="cpu",
    limits=Limits(seconds=1, memory_bytes=1),
    cuda_arch="sm_80",
    warm=True,
)
ANSWER = MARK + b'{"protocol": 1, "observation": {"ending": "timeout"}}\n'


class Scripted:
    def __init__(self, *chunks):
        self.chunks = [chunk for chunk in chunks if chunk]

    def send(self, data): ...

    def receive(self, timeout):
        return self.chunks.pop(0) if self.chunks else b""

    def log(self):
        return "its last words"


@given(st.binary(max_size=50).filter(lambda noise: MARK not in noise), st.integers(0, len(ANSWER)))
def test_an_answer_is_found_after_noise_however_it_is_split(noise, cut):
    probe = Probe(Scripted(noise, b"\n", ANSWER[:cut], ANSWER[cut:]))
    assert probe.observe(REQUEST).ending == "timeout"


@given(
    st.lists(st.binary(max_size=30) | st.sampled_from([MARK, b"\n", b"{}", b"[" * 999, b'{"protocol": 1}']))
)
def test_nonsense_is_broken(chunks):
    with pytest.raises(Broken):
        Probe(Scripted(*chunks)).observe(REQUEST)


def test_another_protocol_version_is_refused():
    with pytest.raises(Broken, match="malformed"):
        Probe(Scripted(ANSWER.replace(b": 1", b": 2"))).observe(REQUEST)


def test_a_dead_probe_leaves_its_log():
    with pytest.raises(Broken, match="its last words"):
        Probe(Scripted()).greet({})


TENSORS = st.fixed_dictionaries(
    {
        "dtype": st.sampled_from(["float32", "string", "object", "finfo", "V8", ""]),
        "shape": st.sampled_from([[], [1], [2**70], [-1]]),
        "data": st.sampled_from(["", "AAAAAA==", "!", "W10=", "é"]),
    }
)
JSON = st.recursive(st.none() | st.integers() | st.text(max_size=9) | TENSORS, st.lists, max_leaves=4)


@given(
    st.sampled_from(["returned", "raised", "signal", "exit", "compiled"]),
    st.dictionaries(st.sampled_from(sorted(set(Observation.model_fields) - {"ending"})), JSON, max_size=2),
    TENSORS,
)
def test_whatever_is_accepted_can_be_judged(ending, fields, output):
    answer = {"protocol": 1, "observation": {"ending": ending, "stage": "run", "outputs": [output], **fields}}
    expected = Expectation(outputs=(Tensor(dtype=output["dtype"], shape=(1,), data="AACAPw=="),))
    with contextlib.suppress(Broken):
        seen = Probe(Scripted(MARK + json.dumps(answer).encode() + b"\n")).observe(REQUEST)
        key = CellKey("a/b", "x", "relax", "cpu")
        assert (
            judge_cell(key, CaseInfo(id="a/b", suite="a"), expected, BuildInfo(id="x"), seen).outcome
            in OUTCOMES
        )


def test_an_unknown_field_in_an_answer_is_an_error():
    with pytest.raises(Broken, match=r"observation\.stout"):
        Probe(Scripted(ANSWER.replace(b'"timeout"', b'"timeout", "stout": ""'))).observe(REQUEST)


@pytest.mark.parametrize("part", [None, "program", "limits"])
def test_an_unknown_or_missing_field_in_a_request_is_an_error(part):
    request = REQUEST.model_dump(mode="json")
    protocol.check_request(request)
    fields = request[part] if part else request
    fields["colour"] = fields.pop(lost := list(fields)[1])
    with pytest.raises(protocol.BadMessage, match="unknown fields: colour"):
        protocol.check_request(request)
    del fields["colour"]
    with pytest.raises(protocol.BadMessage, match=f"missing fields: {lost}"):
        protocol.check_request(request)


@pytest.mark.parametrize(
    "name",
    ["Request", "Limits", "Timed", "SavedContent", "Installation", "Input", "Tuning", "Raised"],
)
def test_the_probe_and_the_host_name_the_same_fields(name):
    ours = getattr(probe_client, name, None) or getattr(model, name)
    assert getattr(protocol, name).__annotations__.keys() == ours.model_fields.keys()


@pytest.mark.parametrize("kind", model.KIND_TRAITS)
def test_the_probe_and_the_host_name_the_same_fields_for_each_kind_of_program(kind):
    theirs = protocol.PROGRAMS[kind]
    fields = getattr(model, theirs.__name__).model_fields
    assert theirs.__annotations__.keys() == {name for name, field in fields.items() if not field.exclude}


def test_the_host_knows_every_field_that_the_probe_observes():
    assert protocol.Observation.__annotations__.keys() <= Observation.model_fields.keys()


def test_the_probe_is_shipped_with_its_folders_and_a_module_for_each_target():
    assert {
        f"targets/{name.replace('-', '_')}.py" for name in model.TARGETS
    } <= probe_client.probe_files().keys()


def test_a_probe_that_reads_nothing_is_given_up_at_the_deadline(monkeypatch):
    monkeypatch.setattr("tvm_matrix.runner.probe_client.START_SECONDS", 0.3)
    with pytest.raises(Broken, match="no answer"):
        Probe(ProcessChannel(["/bin/sleep", "600"], {})).greet({"more than a pipe holds": bytes(2**21)})
