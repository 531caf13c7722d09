import io
import json
import subprocess
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.environments.packages import Index, declare
from tests.support import RELAX_BUILD, read_cells, tvm_matrix
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.environments.choice import choose_backend
from tvm_matrix.environments.containers.channel import output_of
from tvm_matrix.environments.containers.engine import Engine
from tvm_matrix.environments.containers.images import Images
from tvm_matrix.errors import Unavailable
from tvm_matrix.files import cache_folder

pytestmark = [pytest.mark.docker, pytest.mark.tvm]
ONE_CELL = ["--suite=bugs", "-k", "control-add", "--target=cpu", "--backend=docker", "--out=out"]


def provision(term, backend="docker", said=None):
    [build] = select_builds([term])
    return choose_backend(backend, None).provision(build, None, (said if said is not None else []).append)


@pytest.fixture
def removing(engine):
    """How the names begin of images that the test made for itself."""
    names = []
    yield names
    for tag in [tag for found in engine.api.images() for tag in found["RepoTags"] or ()]:
        if tag.startswith(tuple(names)):
            engine.images.remove(tag)


def test_an_image_is_built_pushed_removed_pulled_and_run(engine, image, registry, tmp_path, base):
    [name], build = image.tags, f"--tvm={RELAX_BUILD}"
    assert image.labels["org.opencontainers.image.version"] == RELAX_BUILD
    assert image.labels["org.opencontainers.image.base.name"] == base
    declare(f'registry = "{registry}"')
    assert "cannot be pulled" in tvm_matrix("pull", build, status=3).stderr
    tvm_matrix("push", build)
    engine.images.remove(name)
    assert not engine.images.list(name)
    said = tvm_matrix("run", build, *ONE_CELL, "--no-cache").stderr
    assert "Pulled" in said and "Building" not in said
    assert f"pulled {name}" in tvm_matrix("pull", build).stdout
    assert (engine.images.get(name).id, engine.images.get(name).tags) == (image.id, [name])
    assert read_cells(tmp_path / "out")["bugs/control-add", RELAX_BUILD, "relax", "cpu"]["outcome"] == "pass"
    # What a result records finds the very install again.
    first = provision(RELAX_BUILD)
    assert provision(f"again={first.location}").key == first.key


def test_a_private_index_leaves_no_password_and_an_unchanged_image_is_kept(engine, image, tmp_path, removing):
    removing += ["tvm-matrix:test-toy-", "tvm-matrix-test-derived"]
    with Index(tmp_path / "index") as index:
        index.add("tvm-matrix-test-toy")
        toml = f'wheels = ["tvm-matrix-test-toy"]\nrequires = []\nindex = "{index.url}"\nenv = {{ A = "$b" }}'
        declare(f'locks = "locks"\n[builds.test-toy]\n{toml}')
        first = tvm_matrix("build", "--tvm=test-toy")
    name = first.stdout.split()[-1]
    made = engine.images.get(name)
    look = (
        f"python3 -c 'import tvm_matrix_test_toy' && echo $A; grep -rl {Index.PASSWORD} /opt/tvm-matrix/env"
    )
    assert output_of(Engine(), name, ["sh", "-c", look]) == ("$b\n", "")
    log = (cache_folder() / "logs" / f"{name.partition(':')[2]}.log").read_text()
    assert Index.PASSWORD not in json.dumps([made.attrs, made.history(), log, first.stderr])

    assert "Building" in first.stderr and "Building" not in tvm_matrix("build", "--tvm=test-toy").stderr
    [row] = json.loads(tvm_matrix("versions", "--tvm=test-toy", "--json").stdout)
    assert (row["backends"], row["image"]) == (["docker"], name)

    made.tag("tvm-matrix-test-derived")
    tvm_matrix("clean", "--tvm=test-toy", "--only=images")
    assert engine.images.get(made.id).tags == ["tvm-matrix-test-derived:latest"]
    assert engine.images.get(image.id).tags == image.tags


def test_an_install_is_the_same_after_the_tag_of_its_base_has_moved(engine, image, removing, monkeypatch):
    removing += ["tvm-matrix:test-toy-", "tvm-matrix-test-moving"]
    # On a base that has the tools, and with none added, each build takes seconds.
    monkeypatch.setenv("TVM_MATRIX_BASE_IMAGE", "tvm-matrix-test-moving:latest")
    monkeypatch.setattr(Images, "_with_tools", lambda self, parent, *_: parent)
    seen = []
    with Index(Path("index").resolve()) as index:
        index.add("tvm-matrix-test-toy")
        declare(f'[builds.test-toy]\nwheels = ["tvm-matrix-test-toy"]\nrequires = []\nindex = "{index.url}"')
        tools = next(one for one in engine.images.list("tvm-matrix:tools-*") if is_parent(one, image))
        for night in "12":
            text = f"FROM {tools.id}\nUSER root\nRUN touch /{night}"
            engine.images.build(fileobj=io.BytesIO(text.encode()), tag="tvm-matrix-test-moving", rm=True)
            environment = provision("test-toy")
            name = environment.location.removeprefix("docker://")
            seen.append((environment.key, engine.images.get(name).attrs["RootFS"]["Layers"][:-1]))
            engine.images.remove(name)
    assert seen[0][0] == seen[1][0] and seen[0][1] != seen[1][1]


def is_parent(tools, image):
    return tools.attrs["RootFS"]["Layers"] == image.attrs["RootFS"]["Layers"][:-1]


@pytest.mark.long
def test_a_dockerfile_gets_the_ref_and_a_failed_build_spares_the_others(engine, image, kept, removing):
    removing += ["tvm-matrix:test-ref-"]
    if not list(kept.glob("wheels/apache_tvm-0.26.0-*.whl")):
        download = ["download", "--quiet", "--no-deps", f"--dest={kept / 'wheels'}", "apache-tvm==0.26.0"]
        subprocess.run([find_uv_bin(), "tool", "run", "pip", *download], check=True)
    # The parent of our image has Python. The wheel comes without the packages that it needs.
    tools = [one for one in engine.images.list("tvm-matrix:tools-*") if is_parent(one, image)]
    Path("Dockerfile").write_text(
        f"FROM {tools[0].id if tools else image.id}\nARG TVM_REF\nCOPY wheels /wheels\nUSER root\n"
        'RUN echo "looking for $TVM_REF behind $https_proxy" && python3 -m zipfile -e '
        "/wheels/apache_tvm-${TVM_REF#v}-*.whl /opt/tvm-matrix/env/lib/python3.11/site-packages\n"
    )
    declare(f"""
        dockerfile = "Dockerfile"
        context = "{kept}"
        build_network = "none"
        build_args = {{ https_proxy = "http://me:hunter2@127.0.0.1:1" }}
        [builds.test-ref]
        ref = "v0.26.0"
        requires = ["onnx==1.24.0", "apache-tvm-ffi"]
    """)
    done = tvm_matrix("run", "--tvm=0.20,test-ref", *ONE_CELL, status=3)
    failed, built = json.loads(Path("out/results.json").read_text())["builds"]
    assert failed["status"] == "broken" and "looking for v0.20.0 behind http://***@" in failed["detail"]
    assert "non-zero code" in failed["detail"] and "hunter2" not in done.stdout + done.stderr
    assert (built["version"], built["backend"], built["onnx"]) == ("0.26.0", "docker", "1.24.0")
    assert read_cells(Path("out"))["bugs/control-add", "test-ref", "relax", "cpu"]["outcome"] == "pass"
    # The report now stands beside the Dockerfile, and is no reason to build again.
    assert "Building" not in tvm_matrix("build", "--tvm=test-ref").stderr
    tvm_matrix("clean", "--tvm=test-ref", "--only=images")


def test_an_image_by_digest_or_tag_and_one_that_is_not_there(engine, base, registry, removing):
    repository = f"{registry}/theirs"
    engine.images.get(base).tag(repository, "1")
    removing.append(repository)
    events = engine.api.push(repository, "1", stream=True, decode=True)
    [digest] = [event["aux"]["Digest"] for event in events if "aux" in event]
    engine.images.remove(f"{repository}:1")
    by_digest, by_tag = (provision(f"theirs=docker://{repository}{end}") for end in (f"@{digest}", ":1"))
    assert by_digest.key == by_tag.key
    # The same files under another id, as Docker's other image store would show them.
    alike = {f"{repository}:{n}": io.BytesIO(f"FROM {base}\nLABEL copy={n}".encode()) for n in (3, 4)}
    assert len({engine.images.build(fileobj=file, tag=tag)[0].id for tag, file in alike.items()}) == 2
    assert len({provision(f"theirs=docker://{tag}").key for tag in alike}) == 1
    with pytest.raises(Unavailable, match="cannot be pulled"):
        provision(f"theirs=docker://{repository}:2")


def test_auto_goes_local_when_the_base_cannot_be_pulled(registry, monkeypatch):
    monkeypatch.setenv("TVM_MATRIX_BASE_IMAGE", f"{registry}/no-such-base")
    said = []
    assert provision(RELAX_BUILD, "auto", said).backend == "local"
    assert "no-such-base cannot be pulled" in said[0]
    assert "--base-image" in tvm_matrix("build", f"--tvm={RELAX_BUILD}", status=3).stderr
    assert "ok      registry" in tvm_matrix("doctor", f"--registry={registry}", status=None).stdout
