"""Works out which files the user's Dockerfile reads, and builds it at a ref."""

import glob
import json
import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

from docker.utils import exclude_paths

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.index import pip_settings, redact
from tvm_matrix.environments.containers.building import BuildLog, image_name
from tvm_matrix.environments.containers.engine import (
    BUILD_LABEL,
    TAG_LABEL,
    Engine,
    Image,
    error_in,
    failing_as,
)
from tvm_matrix.files import digest, sha256_of
from tvm_matrix.store.cache import Cache

_NAME_IN_CONTEXT = ".tvm-matrix.Dockerfile"
# The engine gives these to every RUN, and keeps them out of the image and its history.
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy", "all_proxy")


def source_digest(build: Build) -> str:
    """The digest changes only with the Dockerfile, its arguments and the files that it copies."""
    assert build.dockerfile and build.context
    with failing_as(f"Could not read {build.dockerfile} and its context"):
        paths = {name: build.context / name for name in copied_files(build)}
        stamps = [(str(path), *_stamp(path.lstat())) for path in paths.values()]
        known, key = Cache("contexts", str), digest(stamps, list(paths))
        if not (content := known.get(key)):
            content = digest([(name, _content(path)) for name, path in paths.items()])
            known.put(key, content)
        return digest(build.dockerfile.read_bytes(), content, _arguments(build))


def build_dockerfile(engine: Engine, build: Build, tag: str, network: str | None, afresh: bool) -> Image:
    assert build.dockerfile and build.context
    with failing_as(f"Could not read the context of {build.dockerfile}"), tempfile.TemporaryFile() as context:
        with tarfile.open(fileobj=context, mode="w") as archive:
            archive.add(build.dockerfile.resolve(), _NAME_IN_CONTEXT)
            for name in copied_files(build):
                archive.add(build.context / name, name, recursive=False)
        context.seek(0)
        with failing_as(f"Could not build {build.dockerfile}"):
            events = engine.api.build(
                fileobj=context,
                custom_context=True,
                dockerfile=_NAME_IN_CONTEXT,
                tag=image_name(tag),
                buildargs=_network_arguments() | _arguments(build),
                labels={TAG_LABEL: tag, BUILD_LABEL: build.id},
                network_mode=network,
                nocache=afresh,
                rm=True,
                forcerm=True,
                decode=True,
            )
            _follow(events, BuildLog(tag))
    return engine.get(image_name(tag))


def _follow(events: Iterator[dict[str, Any]], log: BuildLog) -> None:
    problems = []

    def text_of(event: dict[str, Any]) -> str:
        if problem := error_in(event):
            problems.append(problem)
        return f"\n{problem}\n" if problem else event.get("stream", "")

    log.write(map(text_of, events))
    if problems:
        raise log.failure()


def copied_files(build: Build) -> list[str]:
    """Lists only what COPY and ADD can read, so that a report beside the Dockerfile causes no rebuild."""
    assert build.dockerfile and build.context
    context, text = build.context, build.dockerfile.read_text(encoding="utf-8-sig", errors="replace")
    patterns = list(_sources(Template(text).safe_substitute(_arguments(build))))
    if not patterns:
        return []
    ignore = context / ".dockerignore"
    lines = ignore.read_text(encoding="utf-8-sig").splitlines() if ignore.exists() else []
    ignored = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    roots = {
        os.path.normpath(found)
        for pattern in patterns
        for found in glob.glob(pattern, root_dir=context, include_hidden=True)
    }
    return sorted(
        name
        for name in exclude_paths(str(context), ignored)
        if any(root in (".", name) or name.startswith(root + os.sep) for root in roots)
    )


def _sources(dockerfile: str) -> Iterator[str]:
    uncommented = re.sub(r"(?m)^\s*#.*\n", "", dockerfile)
    joined = re.sub(r"\\[ \t]*\n", "", uncommented)
    for flags, rest in re.findall(r"(?im)^\s*(?:COPY|ADD)\s+((?:--\S+\s+)*)(.+)", joined):
        if "--from=" in flags:
            continue
        try:
            words = [str(word) for word in json.loads(rest)]
        except (ValueError, TypeError):
            words = rest.split()
        for word in words[:-1]:
            path = word.strip("\"'").lstrip("/") or "."
            # A variable that we did not set can stand for anything, even for several folders.
            if "://" not in path:
                yield path.partition("$")[0] + "*" if "$" in path else path


def _arguments(build: Build) -> dict[str, str]:
    return {**build.build_args, "TVM_REF": build.ref or "", "TVM_PYTHON": build.python}


def _network_arguments() -> dict[str, str]:
    proxies = {name: value for name, value in os.environ.items() if name.lower() in _PROXY_VARIABLES}
    indexes = {name: pip_settings().get(name) for name in ("index-url", "extra-index-url")}
    # Any other argument stays in the image's history, so an index with a password is not passed on.
    return proxies | {
        f"PIP_{name.upper().replace('-', '_')}": url
        for name, url in indexes.items()
        if url and redact(url) == url
    }


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _content(path: Path) -> object:
    if path.is_symlink():
        return os.readlink(path)
    if not path.is_file():
        return None
    return sha256_of(path), bool(path.stat().st_mode & 0o100)
