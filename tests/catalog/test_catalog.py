import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tvm_matrix.catalog.builds import canonical_id, catalog
from tvm_matrix.catalog.locks import LOCKS, existing_lock, lock_of, shipped_tools, tool_lock
from tvm_matrix.catalog.selection import official_on_index, select_builds
from tvm_matrix.errors import BadInput, Broken, Unavailable

pytestmark = pytest.mark.usefixtures("own_folder")


def ids(*terms, **options):
    return [build.id for build in select_builds(terms, **options)]


def test_every_release_has_a_date_frontends_and_its_run_time_packages():
    for minor in range(7, 28):
        build = catalog()[f"0.{minor}"]
        assert build.date and build.kind == "official"
        assert ("relay" in build.frontends, "relax" in build.frontends) == (minor <= 19, minor >= 16)
        assert any(text.startswith("onnx==") for text in build.requires)
    assert "synr==0.6.0" in catalog()["0.11"].requires
    assert "synr==0.6.0" not in catalog()["0.12"].requires
    assert {"pytest", "numpy<2"} <= set(catalog()["0.24"].requires)


def test_a_binary_is_either_locked_or_marked_untested():
    binaries = [build for build in catalog().values() if build.source]
    assert [build.id for build in binaries if not build.tested] == [
        "0.7",
        "0.8",
        "0.9",
        "0.10",
        "0.10-cuda",
        "0.11",
    ]
    for build in binaries:
        lock = existing_lock(build)
        assert bool(lock) == build.tested
        assert not lock or all(f"\n{wheel} --hash=sha256:" in lock.text for wheel in build.wheels)


def test_the_tools_are_locked_and_no_lock_names_a_host():
    for name in shipped_tools():
        assert (LOCKS / f"{name}.txt").exists()
        assert all(re.fullmatch("[0-9a-f]{64}", package.sha256) for package in tool_lock(name).conda)
    assert not [path.name for path in LOCKS.iterdir() if "://" in path.read_text()]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *[(text, "0.25") for text in ("v0.25", "0.25.0", " V0.25.0 ", "0.25.0.post1")],
        ("0.20", "0.20"),
        ("v0.11.1", "0.11"),
        ("0.19.0-XTC", "0.19-xtc"),
    ],
)
def test_spellings_of_an_id(written, meant):
    assert ids(written) == [meant]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text() | st.from_regex(r"v?0\.\d\d?(\.\d)?(\.?rc\d|\.post\d|-xtc)?", fullmatch=True))
def test_an_id_is_its_own_canonical_form(text):
    assert canonical_id(canonical_id(text)) == canonical_id(text)


def test_ranges_and_all_hold_releases_with_no_binary():
    assert ids("0.19..0.21") == ["0.19", "0.19-xtc", "0.20", "0.21", "0.21-xtc"]
    assert ids("0.9..0.10", official_only=True) == ["0.9", "0.10", "0.10-cuda"]
    assert ids("all") == list(catalog())


@pytest.mark.parametrize(
    "term", ["0.2", "0.6", "0.27..0.19", "nightly", "0.19-xtd", "a b=/bin/sh", "x=docker://A B"]
)
def test_a_bad_term_is_refused(term):
    with pytest.raises(BadInput, match="--tvm"):
        ids(term)


def test_a_release_with_no_binary_says_what_to_do():
    with pytest.raises(Unavailable, match=r"dockerfile = .*--tvm 0\.14=/path/to/python"):
        lock_of(catalog()["0.14"])


@pytest.mark.parametrize("order", [1, -1])
def test_an_install_takes_the_place_of_its_release(order):
    builds = select_builds(["0.7..0.8", f"v0.7.0={sys.executable}"][::order])
    assert [(build.id, build.release, build.source) for build in builds] == [
        ("0.7", "0.7", "install"),
        ("0.8", "0.8", "conda"),
    ]


def test_two_installs_cannot_share_a_name():
    with pytest.raises(BadInput, match="both named"):
        ids(f"mine={sys.executable}", "mine=/bin/sh")


def test_official_versions_outside_the_catalog_work_by_number(index):
    for version in ("0.27.0rc1", "0.28.0rc0", "0.28.0", "0.28.0.post1", "0.29.0rc0"):
        index.add("apache-tvm", version)
    builds = select_builds(["0.28.0", "0.27", "v0.28.0.rc0", "0.27rc1"])
    assert [build.id for build in builds] == ["0.27.0rc1", "0.27", "0.28.0rc0", "0.28"]
    assert (builds[-1].wheels, builds[-1].kind) == (("apache-tvm==0.28.0.post1",), "official")
    assert builds[-1].requires == catalog()["0.27"].requires
    # A candidate never stands for its release.
    with pytest.raises(BadInput, match=r"unknown build '0\.29'"):
        ids("0.29")
    assert official_on_index() == {
        "0.27.0rc1": "0.27.0rc1",
        "0.28.0rc0": "0.28.0rc0",
        "0.28.0": "0.28",
        "0.28.0.post1": "0.28",
        "0.29.0rc0": "0.29.0rc0",
    }
    index.stop()
    assert select_builds(["0.28"]) == builds[-1:]
    with pytest.raises(Broken, match="did not answer"):
        official_on_index()


def test_a_wrong_password_is_not_an_empty_index(index, monkeypatch):
    index.add("apache-tvm", "0.28.0")
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace(index.PASSWORD, "mistyped"))
    with pytest.raises(Broken, match="401") as refusal:
        official_on_index()
    assert "mistyped" not in str(refusal.value)
