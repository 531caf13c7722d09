"""Lists the Python names of a build that no shipped inventory describes."""

from collections.abc import Callable
from dataclasses import replace

from tvm_matrix.catalog.builds import Build, catalog
from tvm_matrix.environments.backend import Say
from tvm_matrix.errors import Broken
from tvm_matrix.files import digest
from tvm_matrix.names import builds, making
from tvm_matrix.names.inventory import Entry, Inventory
from tvm_matrix.names.shipped import releases
from tvm_matrix.runner.probe_client import Listing, probe_files
from tvm_matrix.store.cache import Cache

_LISTER = ("names.py", "registries.py", "runnable_modules.py", "missing_packages.py")


def inventory_key(build: Build, install: str, ask: Callable[[bool], Listing], say: Say) -> str | None:
    """Returns the key of the build's inventory. A build whose names cannot be listed still runs its cells.

    `ask` has the probe identify TVM's Python files, and list their names if it is given True.
    """
    known = catalog().get(build.id)
    # The shipped inventories describe the default builds.
    if known and known.default and build.wheels == known.wheels:
        return None
    by_install = Cache("names-by-install", str)
    slot = digest(install, [probe_files()[name] for name in _LISTER])
    key = by_install.get(slot)
    if key is None or builds.by_key(key) is None:
        try:
            key = _make(build, ask, say)
        except (Broken, OSError) as error:
            say(f"The Python names of {build.id} could not be listed. {error}")
            return None
        by_install.put(slot, key)
    builds.remember(build.id, key)
    return key


def _make(build: Build, ask: Callable[[bool], Listing], say: Say) -> str:
    sources = ask(False).sources
    if same := next((names for names in releases().values() if names.sources == sources), None):
        return same.id
    say(f"Listing the Python names of {build.id}.")
    return builds.keep(inventory_from(build, ask(True)))


def inventory_from(build: Build, listing: Listing) -> Inventory:
    if "tvm" not in listing.entries:
        raise Broken("The listing has no package tvm.")
    entries = {home: Entry(*entry) for home, entry in listing.entries.items()}
    names = making.imported(build.id, build.origin, entries, listing.sources)
    return replace(names, registered=listing.registered)
