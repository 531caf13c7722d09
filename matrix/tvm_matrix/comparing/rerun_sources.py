"""This module finds the very install and case that a result was measured with.

Results are untrusted, and both are code. So what to run comes from this user's own cache, catalog and
arguments, never from a path in the results.
"""

import contextlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.selection import IMAGE_SCHEME, known_builds, select_builds
from tvm_matrix.errors import MatrixError, Unavailable
from tvm_matrix.files import digest
from tvm_matrix.model import BuildInfo, Case, CaseInfo
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.store.cache import Cache
from tvm_matrix.suites.discover import built_in_folders, user_folders
from tvm_matrix.suites.project_tests import tests_at_hand
from tvm_matrix.suites.select import suites_of


def _remembered(cache: str, key: str | None) -> str | None:
    # The key becomes a file's name.
    return Cache(cache, str).get(key) if key and re.fullmatch(r"[0-9a-f]{32}", key) else None


def find_build(info: BuildInfo) -> Build:
    """Finds where this machine has run the install. Only its probe can tell that it is unchanged."""
    # Several interpreters can lead to one install. The result's own comes first, then the latest.
    own = _remembered("installs", digest(info.install, info.location))
    place = own or _remembered("installs", info.install)
    if place is None:
        raise Unavailable("its install has not run on this machine")
    attached = Path(place).is_absolute() or place.startswith(IMAGE_SCHEME)
    with contextlib.suppress(MatrixError):
        # A build from matrix.toml may need its own variables.
        configured = known_builds().get(info.id)
        if configured and str(configured.install) == place:
            return configured
        return select_builds([f"{info.id}={place}" if attached else place])[0]
    raise Unavailable("its install is gone")


def find_cases(wanted: Iterable[CaseInfo], roots: Sequence[Path] = ()) -> dict[str, Case]:
    """Returns those of the cases that are here, with the same program and inputs."""
    digests = {info.id: info.digest for info in wanted}
    folders = [*built_in_folders(), *(folder for root in roots for folder in user_folders(root))]
    for root in filter(None, {_remembered("case-folders", key) for key in digests.values()}):
        with contextlib.suppress(MatrixError):
            folders += user_folders(Path(root))
    with Isolated() as helper:
        cases = [case for suite in suites_of(folders) for case in suite.with_ids(helper, digests)]
    cases += tests_at_hand(digests)
    return {case.info.id: case for case in cases if digests.get(case.info.id) == case.info.digest}
