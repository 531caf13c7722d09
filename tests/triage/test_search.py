"""The bisection itself, and the sentences, on made-up cells."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tvm_matrix.model import BuildInfo, Cell, Lane, Results
from tvm_matrix.render.triage.sentences import change_sentences
from tvm_matrix.render.triage.tables import comment
from tvm_matrix.render.triage.verdict import verdict_sentence
from tvm_matrix.triage.search.bisection import Step, find_changes

CELLS = {
    ".": {"outcome": "pass", "stage": "compare"},
    "A": {"outcome": "error", "stage": "compile", "signature": "a", "message": "a | `b` @someone"},
    "E": {"outcome": "error", "stage": "import", "signature": "earlier"},
    "L": {"outcome": "wrong", "stage": "compare", "signature": "later"},
    "c": {"outcome": "error", "stage": "compile", "signature": "a", "caveat": "Its LLVM."},
    "?": {"outcome": "not-run", "message": "No binary."},
}


def step(name, letter):
    release, _, maker = name.partition("-")
    build = BuildInfo(id=name, release=release, kind="third-party" if maker else "official")
    return Step(build, Cell(case="try/m", build=name, frontend="relax", target="cpu", **CELLS[letter]))


def search(row, costly=True):
    tried = []
    changes = find_changes(len(row), lambda at: tried.append(at) or step(str(at), row[at]), costly)
    return [
        (change.kind, int(change.before.build.id), int(change.after.build.id)) for change in changes
    ], tried


def results(**letters):
    steps = [
        step(name[1:].replace("_", ".", 1).replace("_", "-"), letter) for name, letter in letters.items()
    ]
    return Results(format=1, builds=[s.build for s in steps], cases=(), cells=[s.cell for s in steps])


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 300), st.integers(1, 300), st.sets(st.integers(1, 600), max_size=40), st.booleans())
def test_it_finds_the_narrowest_range_in_few_builds(before, after, unbuildable, began):
    row = list(("." if began else "A") * before + ("A" if began else ".") * after)
    for at in unbuildable & set(range(1, len(row) - 1)):
        row[at] = "?"
    ((kind, low, high),), tried = search(row)
    assert kind == ("began" if began else "fixed")
    assert (row[low], row[high]) == (row[0], row[-1]) and set(row[low + 1 : high]) <= {"?"}
    skips = sum(row[at] == "?" for at in tried)
    assert len(set(tried)) == len(tried) <= 2 + math.ceil(math.log2(len(row))) * (1 + skips)


@pytest.mark.parametrize(
    ("row", "found"),
    [
        (".AAEAAA", ("began", 0, 1)),  # an earlier failure hides the one that is followed
        ("..EEAAA", ("began", 1, 4)),
        ("AALLLL.", ("fixed", 1, 2)),  # a later failure shows that it is gone
        ("EEEEEAA", ("began", 4, 5)),
        ("?.ccA?", ("began", 1, 4)),
        ("A..A", ("none", 0, 3)),
        ("....", ("none", 0, 3)),
    ],
)
def test_it_follows_one_failure(row, found):
    assert search(row)[0] == [found]


def test_a_recipe_that_never_builds_is_given_up_early():
    changes, tried = search("?" * 500)
    assert changes[0][0] == "unknown" and len(tried) == 3


def test_releases_are_checked_halfway_when_the_ends_agree():
    assert search("?..AAAA..", costly=False)[0] == [("began", 2, 3), ("fixed", 6, 7)]


@pytest.mark.parametrize(
    ("names", "head"),
    [
        (["0.26", "0.27"], "fixed in 0.27."),
        (["0.24", "0.27"], "fixed after 0.24, and by 0.27."),
        (["0.20", "0.21-xtc"], "fixed after 0.20, and by 0.21-xtc (a third-party build)."),
    ],
)
def test_a_release_is_named_only_when_it_is_pinned(names, head):
    (change,) = find_changes(2, lambda at: step(names[at], "A."[at]))
    assert change_sentences(Lane("relax", "cpu"), change, False, False)[0] == f"Relax: the failure was {head}"


@pytest.mark.parametrize(
    ("letters", "sentence"),
    [
        (
            {"v0_25": "A", "v0_26": "A", "v0_27": "."},
            "Fails at compile on Relax 0.25 to 0.26; fixed in 0.27.",
        ),
        (
            {"v0_25": "A", "v0_26": "?", "v0_27": "."},
            "Fails at compile on Relax 0.25; passes on 0.27. Was not run on 0.26.",
        ),
        ({"v0_26": ".", "v0_27": "L"}, "Relax passes on 0.26; gives wrong results on 0.27."),
        (
            {"v0_21_xtc": "c", "v0_25": "."},
            "Relax passes on 0.25. Cannot tell on 0.21-xtc, for a known fault of the build "
            "(0.21-xtc is a third-party build).",
        ),
        ({"v0_24": "?"}, "Was not run on 0.24."),
    ],
)
def test_the_sentence(letters, sentence):
    assert verdict_sentence(results(**letters)) == sentence


def test_the_comment_keeps_messages_and_names_from_becoming_markup():
    text = comment(results(v0_27="A"), "Fails.", ["node <b>*x*</b> @all"], [("r.py", "'```'")])
    assert "| `` a \\| `b` @someone `` |" in text
    assert "- node \\<b\\>\\*x\\*\\</b\\> @<!-- -->all" in text
    assert "````python\n'```'\n````" in text
