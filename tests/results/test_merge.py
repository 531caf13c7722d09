import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.made import SEEN, bare, build, case, command, matrix_with, outputs, raised, record, saved, written
from tests.support import read_cells
from tvm_matrix import load
from tvm_matrix.errors import BadInput
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import BuildInfo, Caveat, CellKey, Expectation, Lane, Record
from tvm_matrix.output.report import write_observations
from tvm_matrix.render.site.commands import column_half
from tvm_matrix.render.site.table import Column
from tvm_matrix.results.matrix import matrix_of
from tvm_matrix.results.merge import merge
from tvm_matrix.results.opening import read_record

KEYS = [CellKey(name, "0.26", "relax", "cpu") for name in "abc"]


def merged(*parts):
    """Takes records and matrices."""
    return merge([("a part", matrix_of(part) if isinstance(part, Record) else part) for part in parts]).matrix


def content(matrix):
    return matrix.verdicts.results(), list(matrix.rows())


def or_refusal(function):
    try:
        return function()
    except BadInput:
        return "refused"


OBSERVATIONS = st.builds(
    lambda seen, seconds, flaky: seen.model_copy(update={"seconds": {"import": seconds}, "flaky": flaky}),
    st.sampled_from([SEEN[name] for name in ("pass", "pass", "error", "compiled", "not-run", "broken")]),
    st.sampled_from([0.1, 0.2]),
    st.booleans(),
)
BUILDS = st.sampled_from(
    [
        BuildInfo(id="0.26"),
        BuildInfo(id="0.26", status="not-run", detail="No index."),
        build("0.26", status="broken", detail="A canary fails."),
        build("0.26", measured="2026-01-02", cuda_arch="sm_80"),
        build("0.26", measured="2026-01-01", gpu="H100", driver="580", cuda_arch="sm_90"),
        build("0.26", gpu="A100", driver="570", cuda_arch="sm_80", torch="2.9"),
        build("0.26", install="another"),
    ]
)
RECORDS = st.builds(
    lambda cells, info: record(cells, [info], pending=frozenset(KEYS) - cells.keys(), shard="1/3"),
    st.dictionaries(st.sampled_from(KEYS), OBSERVATIONS),
    BUILDS,
)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(RECORDS, RECORDS, RECORDS)
def test_order_and_grouping_change_neither_the_result_nor_a_refusal(a, b, c):
    whole = or_refusal(lambda: content(merged(a, b, c)))
    assert or_refusal(lambda: content(merged(c, a, b))) == whole
    assert or_refusal(lambda: content(merged(merged(b, a), c))) == whole
    assert or_refusal(lambda: content(merged(a, merged(c, b), a))) == whole


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(RECORDS, RECORDS)
def test_bare_verdicts_merge_to_the_outcomes_that_observations_do(a, b):
    def outline(results):
        return [(cell.key, cell.outcome) for cell in results.cells], results.pending, results.builds

    parts = [matrix_with(judge_record(made._replace(shard=None))) for made in (a, b)]
    assert or_refusal(lambda: outline(merged(*parts).verdicts.results())) == or_refusal(
        lambda: outline(merged(a, b).verdicts.results())
    )


def test_machines_differ_and_a_build_is_broken_in_one_shard_only():
    cpu = record({"a 0.26": "pass"}, [build("0.26", cuda_arch="sm_80", measured="2026-01-02")])
    gpu = record({"a 0.26 relax cuda": "pass"}, [build("0.26", gpu="H100", cuda_arch="sm_90")])
    full_disk = record({"b 0.26": "broken"}, [BuildInfo(id="0.26", status="broken", detail="No space.")])
    empty = record({}, [BuildInfo(id="0.26")])
    results = merged(empty, full_disk, gpu, cpu).verdicts.results()
    assert results.builds == (build("0.26", gpu="H100", cuda_arch="sm_90", measured="2026-01-02"),)
    assert [cell.outcome for cell in results.cells] == ["pass", "pass", "broken"]


def test_each_target_is_rerun_for_one_architecture_of_its_own():
    cards = [build("0.26", gpu=gpu, cuda_arch=arch) for gpu, arch in (("H100", "sm_90"), ("L4", "sm_89"))]
    simulating = build("0.26", cuda_arch="sm_80", simulated_arch="sm_80")
    whole = merged(*(record({}, [info]) for info in (*cards, simulating))).builds["0.26"]
    assert (whole.cuda_arch, whole.cuda_arch_for("cuda")) == ("sm_89, sm_90", "sm_89")
    assert "--cuda-arch sm_80 " in column_half(Column(Lane("relax", "cuda-sim"), whole))
    compiled = merged(*(record({}, [build("0.26", cuda_arch=arch)]) for arch in ("sm_90", "sm_80")))
    assert "--cuda-arch sm_80 " in column_half(Column(Lane("relax", "cuda"), compiled.builds["0.26"]))


@pytest.mark.parametrize("weak", ["not-run", "broken", "compiled"])
def test_a_verdict_replaces_what_is_none(weak):
    whole = merged(record({"a 0.26": "wrong"}), record({"a 0.26": weak}))
    assert [entry.observation for row in whole.rows() for entry in row.entries.values()] == [SEEN["wrong"]]


def test_expected_outputs_may_differ_by_rounding_only():
    def expecting(number, **fields):
        return record({"a 0.26": "pass"})._replace(
            expectations={"a": Expectation(outputs=outputs(number), **fields)}
        )

    assert content(merged(expecting(1), expecting(1.000001))) == content(
        merged(expecting(1.000001), expecting(1))
    )
    for other in (expecting(1.01), expecting(1, rtol=0.5)):
        with pytest.raises(BadInput, match="a has one expectation"):
            merged(expecting(1), other)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (record({"a 0.26": "pass"}), "a 0.26 relax cpu is error at import in {one}, but pass"),
        (record({"a 0.26": raised("No", "run")}), "but error at run in {two}"),
        (record({"b 0.26": "pass"}, [build("0.26", install="f00d")]), "but f00d in {two}"),
        (record({"a 0.25": "pass"}, cases=[case("a", digest="edited")]), "a has the digest"),
    ],
)
def test_a_conflict_is_named_and_nothing_is_written(tmp_path, other, message):
    one, two = saved(tmp_path / "one", {"a 0.26": "error"}), tmp_path / "two"
    written(write_observations, two, other)
    text = command("merge", one, two, "--out", tmp_path / "out", status=2)
    assert message.format(one=one, two=two) in text
    assert not (tmp_path / "out").exists()


def test_a_lost_shard_is_not_run_and_fails_until_it_is_merged_in(tmp_path):
    shards = [
        saved(tmp_path / key.case, {key: "pass"}, pending=frozenset(KEYS) - {key}, shard=f"{number}/3")
        for number, key in enumerate(KEYS, 1)
    ]
    out = tmp_path / "out"
    assert "Lost: 1 cell" in command("merge", *shards[:2], "--out", out, status=3)
    assert [cell["outcome"] for cell in read_cells(out).values()] == ["pass", "pass", "not-run"]
    command("merge", out, shards[2], "--out", out)
    assert read_record(out).observations.keys() == set(KEYS)
    assert (load(out).pending, load(out).shard) == (0, None)


def test_folders_with_only_verdicts(tmp_path):
    one = bare(tmp_path / "one", {"a 0.26": "pass"}, shard="1/3")
    two = bare(tmp_path / "two", {"b 0.26": "error"}, shard="2/3")
    three = bare(tmp_path / "three", {"c 0.26": "pass"}, shard="3/3")
    assert "3/3 of 0.26" in command("merge", one, two, "--out", tmp_path / "out", status=3)
    command("merge", three, two, one, "--out", tmp_path / "out")
    assert [key[0] for key in read_cells(tmp_path / "out")] == ["a", "b", "c"]
    command("merge", one, bare(tmp_path / "other", {"a 0.26": "wrong"}), "--out", tmp_path / "no", status=2)


def test_bare_verdicts_join_observations_and_both_are_kept(tmp_path):
    full, other = saved(tmp_path / "full", {"a 0.26": "error"}), bare(tmp_path / "bare", {"b 0.26": "pass"})
    command("merge", full, other, "--out", full)
    (full / "results.json").unlink()
    assert [cell.outcome for cell in load(full).cells] == ["error", "pass"]
    assert list(read_record(full).observations.values()) == [SEEN["error"]]


def test_a_verdict_is_judged_again_where_the_joined_build_has_another_known_fault():
    faulty = build("0.26", caveats=(Caveat(text="A known fault."),))
    whole = merged(record({"a 0.26": "error"}, [BuildInfo(id="0.26")]), record({"b 0.26": "pass"}, [faulty]))
    assert [cell.caveat for cell in whole.verdicts.cells()] == ["A known fault.", None]


def test_a_missing_folder_is_bad_input(tmp_path):
    assert "does not exist" in command("merge", tmp_path / "nowhere", "--out", tmp_path / "out", status=2)
