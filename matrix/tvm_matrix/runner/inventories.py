"""Finds the inventory of a build for `scan` and `record-names`, and starts the build if it must."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from tvm_matrix.catalog.builds import Build, canonical_id
from tvm_matrix.catalog.selection import known_builds, select_builds
from tvm_matrix.environments.backend import Say
from tvm_matrix.environments.choice import choose_backend
from tvm_matrix.errors import BadInput, Broken
from tvm_matrix.names.builds import by_key, names_of, shipped_for
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.runner.build_inventory import inventory_from
from tvm_matrix.runner.installed_build import InstalledBuild
from tvm_matrix.runner.settings import Settings


def current_names(term: str, settings: Settings, say: Say) -> tuple[str, Inventory]:
    """Returns the id and inventory of one item of --tvm. An install is started, since it may have changed."""
    id = canonical_id(term)
    declared = known_builds().get(id)
    if "=" not in term and not (declared and declared.install) and (found := names_of(id)):
        return id, found
    build = _one_build(term)
    if "=" not in term and (found := shipped_for(build.id)):
        return build.id, found
    with _started(build, settings, say) as install:
        if found := by_key(install.info.names):
            return build.id, found
    raise Broken(f"There is no inventory of the Python names of {build.id}.")


def imported_names(term: str, settings: Settings, say: Say) -> Inventory:
    build = _one_build(term)
    with _started(build, settings, say) as install:
        return inventory_from(build, install.probes.list_names(with_entries=True))


def _one_build(term: str) -> Build:
    if "=" not in term and ("," in term or ".." in term or term.lower() == "all"):
        raise BadInput(f"--tvm takes one build here, not '{term}'.")
    return select_builds([term])[0]


@contextmanager
def _started(build: Build, settings: Settings, say: Say) -> Iterator[InstalledBuild]:
    with closing(InstalledBuild(build, None, settings, gpu=False)) as install:
        install.provision(choose_backend(settings.backend, None), say)
        install.prepare([], say)
        if install.info.status != "ready":
            raise Broken(f"The Python names of {build.id} cannot be listed, since it did not start.")
        yield install
