"""Checks what a run depends on, and says how to mend what is amiss."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from tvm_matrix.catalog.builds import OFFICIAL_PACKAGE
from tvm_matrix.catalog.config import REPOSITORY, Config
from tvm_matrix.catalog.index import newest_official
from tvm_matrix.catalog.locks import COMPILER, tool_lock
from tvm_matrix.environments.containers.channel import output_of
from tvm_matrix.environments.containers.engine import Engine
from tvm_matrix.environments.packages import check_reachable
from tvm_matrix.errors import Broken
from tvm_matrix.files import cache_folder

# What the default builds take, and what is too little for any one build.
_ENOUGH_BYTES, _TOO_FEW_BYTES = 10 * 10**9, 10**9
_ENGINE_SECONDS = 10


class Diagnosis(NamedTuple):
    subject: str
    # With a warning, runs work in part: locally, say, or without a GPU.
    level: Literal["ok", "warning", "failed"]
    text: str
    remedy: str = ""


def examine(config: Config) -> Iterator[Diagnosis]:
    engine = None
    try:
        engine = Engine(_ENGINE_SECONDS)
        yield _engine(engine)
        yield _base_image(engine, config.base_image)
        if config.registry:
            yield _registry(engine, config.registry)
    except Broken as error:
        remedy = "Start Docker, or point DOCKER_HOST or `docker context use` at an engine."
        if "Permission denied" in str(error):
            remedy = "Join the docker group with `sudo usermod -aG docker $USER`, and log in again."
        yield Diagnosis("engine", "warning", str(error), f"{remedy} Until then, builds run locally.")
    yield _cache_disk()
    with contextlib.suppress(Broken, OSError):
        if engine and engine.api.base_url == "http+docker://localhost":
            root = Path(engine.info["DockerRootDir"])
            yield _room("engine disk", root, "Free some with `tvm-matrix clean --only images`.")
    yield _gpu(engine, config.base_image)
    yield _index()
    yield _conda()


def _engine(engine: Engine) -> Diagnosis:
    info = engine.info
    text = f"Docker {info['ServerVersion']} on {info['OSType']} {info['Architecture']}"
    if (info["OSType"], info["Architecture"]) != ("linux", "x86_64"):
        return Diagnosis("engine", "warning", text, "The builds are for x86-64 Linux. Use such an engine.")
    if not (info.get("MemoryLimit") and info.get("PidsLimit")):
        remedy = "Give the engine the memory and pids controllers of cgroups."
        return Diagnosis("engine", "warning", f"{text} cannot limit memory and processes", remedy)
    return Diagnosis("engine", "ok", text)


def _base_image(engine: Engine, name: str) -> Diagnosis:
    if engine.find(name):
        return Diagnosis("base image", "ok", f"{name} is on the engine")
    try:
        engine.check_pullable(name)
    except Broken as error:
        remedy = (
            "Give the engine a proxy or a mirror, or set base_image in matrix.toml to an image that you have."
        )
        return Diagnosis("base image", "warning", str(error), remedy)
    return Diagnosis("base image", "ok", f"{name} can be pulled")


def _registry(engine: Engine, repository: str) -> Diagnosis:
    try:
        engine.check_pullable(f"{repository}:{REPOSITORY}")
    except Broken as error:
        # No image has that tag, so "unknown" is the answer of a registry that works.
        if not any(word in str(error) for word in ("unknown", "not found")) or "x509" in str(error):
            remedy = "Check `registry` in matrix.toml, and run `docker login`."
            return Diagnosis("registry", "warning", str(error), remedy)
    return Diagnosis("registry", "ok", f"{repository} answers")


def _cache_disk() -> Diagnosis:
    folder, remedy = cache_folder(), "Set TVM_MATRIX_CACHE to another folder"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Diagnosis("disk", "failed", f"Cannot write to {folder}: {error.strerror}.", f"{remedy}.")
    return _room("disk", folder, f"{remedy}, or run `tvm-matrix clean`.")


def _room(subject: str, folder: Path, remedy: str) -> Diagnosis:
    free = shutil.disk_usage(folder).free
    text = f"{free / 1e9:.1f} GB free in {folder}"
    if free >= _ENOUGH_BYTES:
        return Diagnosis(subject, "ok", text)
    return Diagnosis(subject, "failed" if free < _TOO_FEW_BYTES else "warning", text, remedy)


def _gpu(engine: Engine | None, image: str) -> Diagnosis:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    with contextlib.suppress(Broken):
        if engine and engine.find(image) and (cards := output_of(engine, image, query, gpu=True)[0].strip()):
            return Diagnosis("GPU", "ok", f"{cards}, in containers")
    try:
        done = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        remedy = "To run them, install NVIDIA's driver on a machine with a card."
        return Diagnosis("GPU", "warning", "None found, so CUDA kernels are compiled and simulated.", remedy)
    cards = done.stdout.strip().replace(os.linesep, "; ")
    if engine and (engine.find(image) or "nvidia" not in engine.info.get("Runtimes", ())):
        remedy = "Install the NVIDIA Container Toolkit and restart Docker, or use --backend local."
        return Diagnosis("GPU", "warning", f"{cards}, but the engine does not offer it.", remedy)
    return Diagnosis("GPU", "ok", cards)


def _index() -> Diagnosis:
    remedy = "Check the network and HTTPS_PROXY, or set PIP_INDEX_URL or UV_DEFAULT_INDEX to a mirror."
    try:
        version = newest_official("", candidates=False)
    except Broken as error:
        return Diagnosis("index", "failed", str(error), remedy)
    if version is None:
        return Diagnosis("index", "failed", f"The package index has no {OFFICIAL_PACKAGE}.", remedy)
    return Diagnosis("index", "ok", f"It has {OFFICIAL_PACKAGE} {version}")


def _conda() -> Diagnosis:
    try:
        check_reachable(tool_lock(COMPILER).conda[0])
    except Broken as error:
        problem, _, remedy = str(error).rpartition("\n")
        return Diagnosis("conda-forge", "warning", problem, f"Images and missing Pythons need it. {remedy}")
    return Diagnosis("conda-forge", "ok", "It answers")
