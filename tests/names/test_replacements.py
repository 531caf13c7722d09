"""The checked table, inferred moves, and the changes between releases."""

import pytest

from tvm_matrix.names.differences import changes
from tvm_matrix.names.keywords import ever_took, renamed_keyword
from tvm_matrix.names.replacements import replacement
from tvm_matrix.names.requirements import requirements, requirements_between
from tvm_matrix.names.shipped import ever_existed, having, releases
from tvm_matrix.names.table import names_in, table

ROWS = [
    (old, new) for part in (table().renamed, table().fields, table().successors) for old, new in part.items()
]


@pytest.mark.parametrize(("old", "new"), ROWS)
def test_a_row_leads_from_a_name_that_went_to_one_that_is_there(old, new):
    assert having(old)
    assert all(map(having, new))
    assert any(names.has(old) is False and any(map(names.has, new)) for names in releases().values())


def test_a_keyword_row_is_a_change_of_some_function():
    parameters = [
        {
            (home.rpartition(":")[2], word.rstrip("="))
            for home, one in names.entries.items()
            for word in one.parameters or ()
        }
        for names in (releases()[release] for release in ("0.7", "0.21", "0.25", "0.27"))
    ]
    went, came = set().union(*parameters) - parameters[-1], set().union(*parameters) - parameters[0]
    for old, new in table().keywords.items():
        changed = [function.replace("StructInfo", "Type") for function, was in went if was == old]
        assert any((function, word) in came for function in changed for word in new) if new else changed, old


def test_the_other_rows_lead_to_what_the_newest_release_has():
    newest, rows = releases()["0.27"], table()
    for section in (rows.constructors, rows.classes, rows.annotations, rows.results, rows.expressions):
        for old, new in section.items():
            assert having(old), old
            assert all(map(newest.has, names_in(new))), new
    for old, new in [*rows.classes.items(), *rows.annotations.items()]:
        assert newest.entry(new).kind == "class", old


def test_a_class_is_succeeded_by_a_class():
    newest = releases()["0.27"]
    for old in table().successors:
        was, now = releases()[having(old)[-1]].entry(old), replacement(old, newest)
        assert was.kind != "class" or not now or newest.entry(now.name).kind == "class", old


def test_only_official_wheels_have_a_record_of_fields_and_strings():
    assert [release for release, names in releases().items() if names.registered] == ["0.25", "0.26", "0.27"]
    assert "Var.name" in releases()["0.27"].registered["field"]


@pytest.mark.parametrize(
    ("name", "release", "expected"),
    [
        ("tvm.arith.Analyzer", "0.27", ("tvm.sym.Analyzer", "moved")),
        ("tvm.contrib.nvcc.compile_cuda", "0.25", ("tvm.support.nvcc.compile_cuda", "moved")),
        ("tvm.tir.Schedule", "0.24", ("tvm.s_tir.Schedule", "moved")),
        ("tvm.tir.Block", "0.26", ("tvm.tirx.SBlock", "renamed")),
        ("tvm.tir.Block", "0.27", ("tvm.s_tir.SBlock", "moved")),
        ("tvm.script.parser.tir.block", "0.27", ("tvm.script.parser.tirx.sblock", "renamed")),
        ("tvm.runtime.ndarray.array", "0.22", ("tvm.runtime.tensor", "renamed")),
        ("tvm.runtime.tensor", "0.19", ("tvm.nd.array", "renamed")),
        ("tvm.autotvm", "0.27", ("tvm.s_tir.meta_schedule", "successor")),
        ("tvm.relay.nn.relu", "0.27", ("tvm.relax.op.nn.relu", "guess")),
        ("tvm.script.tir.allocate", "0.27", ("tvm.tirx.script.builder.ir.allocate", "guess")),
        ("tvm.driver.tvmc", "0.27", None),
        ("tvm.relax", "0.12", None),
        ("tvm.relax.Var", "0.27", None),
    ],
)
def test_a_name_is_followed_from_release_to_release(name, release, expected):
    assert replacement(name, releases()[release]) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("0.19", "0.20", {"tvm.relay", "tvm.autotvm", "tvm.driver.tvmc", "tvm.te.create_schedule"}),
        ("0.21", "0.22", {"tvm.nd"}),
        ("0.23", "0.24", {"tvm.tir"}),
        ("0.26", "0.27", {"tvm.arith"}),
    ],
)
def test_the_most_used_names_lead_the_changes(old, new, expected):
    before, after = releases()[old], releases()[new]
    found = changes(before, after)
    assert expected <= {change.name for change in found.breaking[:10]}
    for change in found.breaking:
        assert before.has(change.name) and after.has(change.name) is False
        assert change.replacement is None or after.has(change.replacement.name)
    assert all(after.has(change.name) and before.has(change.name) is False for change in found.added)


def test_a_module_that_moved_is_one_change_and_no_addition():
    found = changes(releases()["0.26"], releases()["0.27"])
    (arith,) = (change for change in found.moved if change.name == "tvm.arith")
    assert (arith.replacement.name, arith.module, arith.kind) == ("tvm.sym", "tvm.arith", "module")
    assert arith.inside > 20 and arith.tests > 10
    assert not {"tvm.sym", "tvm.arith.Analyzer"} & {change.name for part in found for change in part}


def test_a_release_has_no_changes_from_itself():
    assert changes(releases()["0.27"], releases()["0.27"]) == ((), (), ())


@pytest.mark.parametrize(
    ("name", "keyword", "expected"),
    [
        ("tvm.arith", None, (True, ("tvm.sym", "renamed"))),
        ("tvm.relax.op.addd", None, (False, None)),
        ("call_tir", "out_sinfo", (True, ("out_ty", "renamed"))),
        ("Var.__init__", "struct_info", (True, ("ty", "renamed"))),
        ("__init__", "struct_info", (True, ("ty", "renamed"))),
        ("permute_dims", "axs", (False, None)),
        ("the_programs_own_helper", "axis", (None, None)),
    ],
)
def test_what_a_running_program_lacked_is_a_removal_or_its_own_mistake(name, keyword, expected):
    build = releases()["0.27"]
    if keyword:
        assert (ever_took(name, keyword), renamed_keyword(name, keyword, build)) == expected
    else:
        assert (ever_existed(name), replacement(name, build)) == expected


def test_requirements_are_known_for_every_release():
    assert list(requirements()) == list(releases())
    assert requirements_between("0.19", "0.22") == [
        ("python", ">=3.8", ">=3.9"),
        ("apache-tvm-ffi", None, ""),
        ("attrs", "", None),
        ("decorator", "", None),
    ]


@pytest.mark.parametrize(
    "name", ["tvm.relay.sort", "tvm.relay.Let", "tvm.relay.frontend.onnx.And", "tvm.te.schedule.Split"]
)
def test_a_namesake_elsewhere_is_no_sure_move(name):
    found = replacement(name, releases()["0.27"])
    assert found is None or not found.sure
