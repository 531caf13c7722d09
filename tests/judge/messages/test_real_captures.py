"""The grade, on what real TVM builds said."""

from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.messages import graded, spearman
from tvm_matrix.judge.messages import assess, derive_facts, normalise, says_unsupported, statements
from tvm_matrix.model import Facts, NodeFacts


def lost(old, new):
    return [a.name for a, b in zip(old.criteria, new.criteria, strict=True) if a.met and not b.met]


def test_grades_agree_with_the_held_out_labels(labelled):
    held_out = [item for item in labelled if item.split == "held-out"]
    assert len(held_out) >= 100
    assert Counter(item.label <= 2 for item in held_out)[True] >= len(held_out) / 4
    assert spearman(graded(held_out)) >= 0.75


def test_no_program_is_on_both_sides(labelled):
    sides = {(item.program, item.split) for item in labelled}
    assert len(sides) == len({program for program, _ in sides})


def test_spearman_shares_ranks_between_ties():
    assert spearman([(0, 0), (1, 2), (1, 1), (4, 2)]) == pytest.approx(5 / 6)
    assert spearman([(0, 3), (4, 3)]) == 0


@pytest.mark.parametrize("later", ["0.9.dev0", "0.16.dev0"])
def test_relay_lost_the_place_of_a_size_mismatch_after_0_7(assessed, later):
    old = assessed("starter/relay_bind_shape@0.7.0/relay")
    new = assessed(f"starter/relay_bind_shape@{later}/relay")
    assert (old.grade, new.grade, lost(old, new)) == (4, 3, ["place"])
    assert old.criteria[3].evidence == "Marks divide(%0, %1)"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("starter/onnx_add_shape@0.21/onnx-relax", "starter/onnx_add_shape@0.25.0.post1/onnx-relax"),
        ("diagnostics/add-shapes@0.21-xtc/relax", "diagnostics/add-shapes@0.26/relax"),
    ],
)
def test_the_broadcast_error_lost_only_readability_after_0_21(assessed, old, new):
    old, new = assessed(old), assessed(new)
    assert (old.grade, new.grade, lost(old, new)) == (4, 3, ["readable"])
    assert (old.signature, old.essential) == (new.signature, new.essential)


def test_onnx_is_credited_for_what_its_checker_said(assessed):
    explained = assessed("starter/onnx_pool_no_kernel@0.21/onnx-relax")
    assert explained.credit == "onnx"
    assert explained.essential.startswith("Required attribute 'kernel_shape' is missing.")
    assert assessed("extra/onnx-missing-output@0.27/relax").credit == "onnx"
    assert assessed("starter/onnx_add_shape@0.21/onnx-relax").credit == "tvm"


@pytest.mark.parametrize(
    "ids",
    [
        # Other sizes, names, frontends and exception types.
        [
            "starter/relax_script_matmul@0.16.dev0/relax",
            "diagnostics/dense-weight@0.21-xtc/relax",
            "diagnostics/onnx-matmul-inner@0.19-xtc/relax",
            "diagnostics/script-matmul@0.25/relax",
        ],
        # In the exception, on stdout, on stderr, and marked in the program.
        [
            "diagnostics/onnx-add-shapes@0.16-hhb/relay",
            "diagnostics/onnx-add-shapes@0.8/relay",
            "diagnostics/add-shapes@0.16-hhb/relay",
            "diagnostics/add-shapes@0.7/relay",
        ],
        ["starter/valid_min_consts@0.19/onnx-relax", "bugs/min-two-constants@0.21-xtc/relax"],
        ["bugs/control-argmax@0.19-xtc/relax", "bugs/argmin-after-conv@0.19-xtc/relax"],
    ],
)
def test_one_cause_has_one_signature(assessed, ids):
    assert len({assessed(id).signature for id in ids}) == 1


def test_different_causes_have_different_signatures(assessed):
    ids = [
        "bugs/cumsum-reverse@0.7/relay",  # two missing operators
        "bugs/trilu-runtime-diagonal@0.7/relay",
        "bugs/conv-transpose-bias@0.7/relay",  # two KeyErrors
        "bugs/split-runtime-sizes@0.7/relay",
        "diagnostics/conv-no-batch@0.8/relay",  # two bare checks
        "diagnostics/input-count@0.16-hhb/relay",
        "extra/onnx-gathernd-index@0.19-xtc/relax",  # two crashes
        "extra/onnx-scatter-index@0.19-xtc/relax",
        "diagnostics/input-float64@0.26/relax",  # two checks of an argument
        "diagnostics/input-no-batch@0.21-xtc/relax",
    ]
    assert len({assessed(id).signature for id in ids}) == len(ids)


def test_statements_leave_out_frames_source_lines_and_programs(real):
    for entry in real.values():
        for statement in statements(entry.capture):
            for noise in ("[bt]", 'File "', "the mistake", "warnings.warn", "BlockBuilder destroyed", "\x1b"):
                assert noise not in statement, entry.id
    assert statements(real["diagnostics/sum-axis@0.7/relay"].capture) == [
        "Check failed: axis < indim: Axis out of bounds in reduce operator."
    ]


def test_a_sentence_that_metadata_interrupts_stays_whole(assessed):
    assert "uses datatype int32 on the LHS" in assessed("bugs/topk-index-dtype@0.21-xtc/relax").essential


def test_a_mark_is_found_without_its_colour(real):
    entry = real["starter/relay_bind_shape@0.7.0/relay"]
    pasted = replace(entry.capture, exception_text=normalise(entry.capture.exception_text))
    assert assess(pasted, entry.facts) == assess(entry.capture, entry.facts)


@pytest.mark.parametrize(
    ("id", "unsupported"),
    [
        ("bugs/cumsum-reverse@0.7/relay", True),
        ("bugs/resize-rank3@0.19-xtc/relax", True),
        ("bugs/trilu-runtime-diagonal@0.21-xtc/relax", True),
        ("bugs/split-runtime-sizes@0.19-xtc/relay", True),
        ("extra/onnx-valid-dyntile@0.19-xtc/relax", True),
        ("bugs/min-two-constants@0.21-xtc/relax", False),
        ("bugs/resize-fractional-scale@0.7/relay", False),
        ("diagnostics/add-shapes@0.26/relax", False),
    ],
)
def test_unsupported_is_what_tvm_says_itself(real, id, unsupported):
    assert says_unsupported(real[id].capture) is unsupported


RELU = NodeFacts(op="Relu", names=("image", "hidden"), values=("37, 53", "float32"))
OTHER_ADD = NodeFacts(op="Add", names=("residual", "left", "right"), values=("11, 13", "float32"))
ADD = NodeFacts(op="Add", names=("skip_sum", "hidden", "offset"), values=("37, 53", "37, 59", "float32"))


@pytest.mark.parametrize("build", ["0.19-xtc/relax", "0.25/relax", "0.8/relay"])
def test_facts_are_derived_from_the_failing_node(real, build):
    facts = derive_facts(real[f"diagnostics/onnx-add-shapes@{build}"].capture, [RELU, OTHER_ADD, ADD])
    assert (facts.op, facts.names) == ("Add", ADD.names)
    assert {"53", "59"} <= set(facts.values)


def test_a_silent_crash_is_put_down_to_a_node_only_if_there_is_no_other(real):
    crash = real["starter/onnx_gather_index@0.19/onnx-relax"].capture
    assert derive_facts(crash, [RELU, ADD]) == Facts()
    assert derive_facts(crash, [ADD]).op == "Add"
