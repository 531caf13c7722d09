import sys
from pathlib import Path

import pytest

from tests.environments.packages import declare
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.catalog.config import read_config
from tvm_matrix.catalog.locks import is_shipped
from tvm_matrix.catalog.selection import build_at_ref, known_builds, select_builds
from tvm_matrix.environments.containers.dockerfiles import copied_files, source_digest
from tvm_matrix.errors import BadInput

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.fixture
def dockerfile(tmp_path):
    (tmp_path / "Dockerfile").write_text("FROM scratch\n")
    return tmp_path / "Dockerfile"


def test_one_dockerfile_serves_every_release_with_no_tested_binary(dockerfile):
    declare('dockerfile = "Dockerfile"')
    builds = known_builds()
    served = {build.id: build.ref for build in builds.values() if build.dockerfile == dockerfile}
    assert list(served) == [f"0.{minor}" for minor in range(7, 25)]
    assert (served["0.11"], served["0.20"]) == ("v0.11.1", "v0.20.0")
    assert builds["0.8"].requires == catalog()["0.8"].requires
    assert builds["0.27"] == catalog()["0.27"]


def test_a_ref_goes_through_the_configured_dockerfile(dockerfile):
    with pytest.raises(BadInput, match="needs your Dockerfile"):
        build_at_ref("abc1234", "at-abc1234")
    declare('dockerfile = "Dockerfile"\nbuild_args = { JOBS = "4" }')
    build = build_at_ref("abc1234", "at-abc1234", release="0.14")
    assert (build.dockerfile, build.commit, build.build_args) == (dockerfile, "abc1234", {"JOBS": "4"})
    assert (build.python, build.requires) == ("3.8", catalog()["0.14"].requires)


def test_what_is_declared_of_an_install_reaches_the_results():
    toml = f"""
        [builds."v0.7.0"]
        install = "{sys.executable}"
        optimisation = "-O1"
        patched = true
        commit = "728b8295"
        origin = "our own build"
    """
    info = declare(toml, "0.7").info()
    assert (info.id, info.release, info.origin) == ("0.7", "0.7", "our own build")
    assert (info.optimisation, info.patched, info.commit) == ("-O1", True, "728b8295")


def test_a_catalog_build_keeps_its_lock_until_its_packages_change():
    assert is_shipped(declare('[builds."0.27"]\nenv = { A = "b" }', "0.27"))
    assert not is_shipped(declare('[builds."0.27"]\nrequires = ["onnx"]', "0.27"))


def test_the_default_set_can_be_changed():
    declare('[builds."0.21-xtc"]\ndefault = false\n[builds.mine]\nimage = "team/tvm:1"\ndefault = true')
    assert [build.id for build in select_builds([])] == ["0.19-xtc", "0.25", "0.26", "0.27", "mine"]


def test_paths_are_relative_to_the_file(tmp_path, monkeypatch):
    (tmp_path / "team" / "dist").mkdir(parents=True)
    (tmp_path / "team" / "m.toml").write_text('[builds.mine]\nwheels = ["toy"]\nfind-links = ["dist"]')
    monkeypatch.setenv("TVM_MATRIX_CONFIG", "team/m.toml")
    assert select_builds(["mine"])[0].find_links == (str(tmp_path / "team" / "dist"),)
    monkeypatch.setenv("TVM_MATRIX_CONFIG", "gone.toml")
    with pytest.raises(BadInput, match=r"gone\.toml: No such file"):
        select_builds([])


def test_an_option_beats_a_variable_which_beats_the_file(monkeypatch):
    declare('registry = "https://a.test/team/"')
    assert read_config().registry == "a.test/team/tvm-matrix"
    monkeypatch.setenv("TVM_MATRIX_REGISTRY", "b.test:5000/tvm-matrix")
    assert read_config().registry == "b.test:5000/tvm-matrix"
    assert read_config(registry="c.test").registry == "c.test/tvm-matrix"


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ('[builds.0.20]\nimage = "a"', r'\[builds\."0\.20"\]'),
        ('[builds.0.19-xtc]\nimage = "a"', r'\[builds\."0\.19-xtc"\]'),
        ('[builds.mine]\nimage = "a"\nrelease = 0.20', "put it in quotes"),
        ('[builds.mine]\nwheels = ["a"]\npython = 3.10', "put it in quotes"),
        ('[builds.mine]\nwheels = ["a"]\npython = "/usr/bin/python3"', "use the key install"),
        ('registy = "a.test"', "Did you mean 'registry'"),
        ('registry = "me:pw@a.test"', "docker login"),
        ('registry = "team"', "host"),
        ('[builds.mine]\nimage = "a"\nwheels = ["b"]', "one source"),
        ('[builds.mine]\nimage = "a"\nref = "main"', "ref.*Dockerfile"),
        ('[builds.mine]\norigin = "?"', "needs a source"),
        ('[builds.mine]\ndockerfile = "matrix.toml"', "needs a ref"),
        ('[builds.mine]\nwheels = ["dist/gone-1-py3-none-any.whl"]', "does not exist"),
        ('[builds.mine]\nwheels = ["numpy=1"]', "not a requirement"),
        ('[builds.mine]\ninstall = "gone/python"', "does not exist"),
        ('[builds."0.14"]\nimage = "a"\n[builds."v0.14.0"]\nimage = "b"', "given twice"),
        ('[builds.all]\nimage = "a"', "cannot name a build"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(toml, said):
    with pytest.raises(BadInput, match=rf"matrix\.toml.*{said}"):
        declare(toml, "mine")


@pytest.mark.parametrize(
    ("lines", "copied"),
    [
        ("RUN true\nCOPY --from=first /a /a\n# COPY . .", []),
        ("copy --chown=1 a.txt \\\n  src /to/", ["a.txt", "src", "src/b.txt"]),
        ('ADD ["./src/", "/to"]', ["src", "src/b.txt"]),
        ("COPY ${TVM_REF}.txt /to", ["a.txt"]),
        ("COPY src/${OTHER}.txt /to", ["src/b.txt"]),
        ("COPY . /to", [".dockerignore", "Dockerfile", "a.txt", "src", "src/b.txt"]),
    ],
)
def test_only_what_a_dockerfile_copies_is_its_context(dockerfile, lines, copied):
    Path("src").mkdir()
    for name in ("a.txt", "src/b.txt", "src/c.secret"):
        Path(name).touch()
    Path(".dockerignore").write_text("# not these\n**/*.secret\n")
    dockerfile.write_text(f"FROM scratch\n{lines}\n")
    assert copied_files(build_at_ref("a", "a", dockerfile)) == copied


def test_a_source_changes_with_the_ref_and_the_copied_files_only(dockerfile):
    dockerfile.write_text("FROM scratch\nCOPY patch /\n")
    Path("patch").write_text("one")
    build = build_at_ref("main", "main", dockerfile)
    first = source_digest(build)
    Path("report.html").touch()
    Path("patch").touch()
    assert source_digest(build) == first
    assert source_digest(build_at_ref("other", "main", dockerfile)) != first
    Path("patch").write_text("two")
    assert source_digest(build) != first
