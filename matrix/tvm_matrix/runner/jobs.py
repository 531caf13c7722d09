"""Splits a run into jobs for several machines, and notices releases that the catalog lacks."""

import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from packaging.version import Version

from tvm_matrix.catalog.builds import OFFICIAL_PACKAGE, Build, canonical_id, catalog
from tvm_matrix.catalog.locks import lock_of
from tvm_matrix.errors import BadInput, MatrixError
from tvm_matrix.files import PACKAGE, code_digest, digest
from tvm_matrix.model import TARGET_INFO, TARGETS, Record
from tvm_matrix.runner.plan import Shard, Task

# The most that a job matrix of GitHub Actions holds.
MAX_JOBS = 256
# Images get this much of a repository's 10 GB of cache. The rest is for observations and other workflows.
IMAGE_CACHE_MB = 8000


class Job(NamedTuple):
    name: str
    build: str
    # The values of --tvm, --target and --shard.
    tvm: str
    target: str
    shard: str
    runner: str
    # Changes when the build's image would.
    image_key: str
    cells: int
    # The build's share of the cache. With more, builds would evict each other's images every night.
    image_mb: int


def new_releases(index: Mapping[str, str]) -> list[str]:
    """Returns the id of the catalog's newest release, and then those of the index's newer ones, if any.

    `index` maps versions to ids. Of a release and its candidates, only the latest counts.
    """
    pinned = {
        Version(wheel.partition("==")[2]): build.id
        for build in catalog().values()
        for wheel in build.wheels
        if build.kind == "official" and wheel.startswith(f"{OFFICIAL_PACKAGE}==")
    }
    newer = sorted((text for text in index if Version(text) > max(pinned)), key=Version)
    latest = {Version(text).base_version: text for text in newer if not Version(text).is_devrelease}
    # A new post-release cannot take the id of the one in the catalog.
    ids = [canonical_id(text) if index[text] in catalog() else index[text] for text in latest.values()]
    return [pinned[max(pinned)], *ids] if ids else []


def split(
    tasks: Sequence[Task],
    builds: Sequence[Build],
    terms: Sequence[str],
    shards: int,
    runner: str,
    gpu_runner: str | None,
) -> list[Job]:
    """`terms` are the items of --tvm, which a job repeats where an id alone would not find its build."""
    attached = {canonical_id(term.partition("=")[0]): term for term in terms if "=" in term}
    parts = [Shard(number, shards) for number in range(1, shards + 1)]
    names = {task.key.case for task in tasks}
    shard_of = {name: part for name, part in product(names, parts) if part.holds_case(name)}
    cells = Counter((task.build, task.target, shard_of[task.key.case]) for task in tasks)
    on_card = [target for target in TARGETS if gpu_runner and TARGET_INFO[target].uses_card]
    places = [([target for target in TARGETS if target not in on_card], runner), (on_card, gpu_runner or "")]
    jobs = []
    for build in builds:
        key = _image_key(build)
        for (targets, machine), shard in product(places, parts):
            if wanted := [target for target in targets if cells[build.id, target, shard]]:
                job = Job(
                    name=f"{build.id}-{'-'.join(wanted)}-{shard.number}of{shards}",
                    build=build.id,
                    tvm=attached.get(build.id, build.id),
                    target=",".join(wanted),
                    shard=str(shard),
                    runner=machine,
                    image_key=key,
                    cells=sum(cells[build.id, target, shard] for target in wanted),
                    image_mb=IMAGE_CACHE_MB // len(builds),
                )
                jobs.append(job)
    if len(jobs) > MAX_JOBS:
        raise BadInput(f"That makes {len(jobs)} jobs, and a job matrix holds {MAX_JOBS}. Lower --shards.")
    return jobs


def _image_key(build: Build) -> str:
    lock = None
    if build.source == "wheels":
        # This also locks a build that has no lock yet, so that every job can install the same one.
        with contextlib.suppress(MatrixError):
            lock = lock_of(build).text
    return digest(build.model_dump(), lock, code_digest(PACKAGE / "environments"))[:16]


def pending_record(tasks: Sequence[Task], builds: Sequence[Build]) -> Record:
    """Returns a record of every planned cell, so that a merge shows what no job brought back as not-run."""
    return Record(
        builds={build.id: build.info() for build in builds},
        cases={task.case.info.id: task.case.info for task in tasks},
        expectations={task.case.info.id: task.case.expectation for task in tasks},
        observations={},
        pending=frozenset(task.key for task in tasks),
    )
