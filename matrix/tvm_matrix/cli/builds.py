"""This module has the commands versions, build, pull, push, lock, clean and doctor."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option, echo

from tvm_matrix.errors import EXIT_BROKEN, BadInput, Broken, Unavailable, suggest
from tvm_matrix.options import choose, choose_one, split_list

if TYPE_CHECKING:
    from tvm_matrix.catalog.builds import Build
    from tvm_matrix.environments.cleaning import Item
    from tvm_matrix.environments.containers.images import Images

Tvm = Annotated[
    list[str] | None,
    Option("--tvm", metavar="LIST", help="Ids, ranges (0.19..0.27) or all.", show_default=False),
]
BaseImage = Annotated[str | None, Option(metavar="IMAGE", help="A Debian-like image to build on.")]
Registry = Annotated[str | None, Option(metavar="HOST/PATH", help="Default: the one in matrix.toml.")]
Torch = Annotated[bool, Option("--torch", help="The install with PyTorch, for the PyTorch cases.")]


def versions(
    tvm: Tvm = None,
    base_image: BaseImage = None,
    as_json: Annotated[bool, Option("--json", help="Print a list of objects.")] = False,
) -> None:
    """List the TVM builds, how each can be had, and whether it is ready here."""
    from tvm_matrix.catalog.config import read_config
    from tvm_matrix.catalog.selection import known_builds
    from tvm_matrix.environments.availability import availability

    builds = _selected(tvm) if tvm else list(known_builds().values())
    rows = availability(builds, read_config(base_image=base_image))
    if as_json:
        echo(json.dumps(rows, indent=2))
        return
    table = [
        [
            f"{row['id']}*" if row["default"] else row["id"],
            row["date"] or "",
            ", ".join(row["frontends"]),
            ", ".join(row["backends"]) or "no",
            row["how"],
            ("third-party: " if row["kind"] == "third-party" else "") + row["origin"],
        ]
        for row in rows
    ]
    _print_table([["id", "date", "frontends", "ready", "had from", "origin"], *table])
    echo("\n* runs by default.")
    if any(row["source"] is None for row in rows):
        echo('For a release with no binary, set dockerfile = "PATH" in matrix.toml to a Dockerfile that')
        echo("installs TVM at TVM_REF, or attach an install with --tvm ID=/path/to/python.")


def build(
    tvm: Tvm = None,
    backend: Annotated[str, Option(metavar="docker|local|auto", help="What to prepare them for.")] = "docker",
    base_image: BaseImage = None,
    registry: Registry = None,
    torch: Torch = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Build again, as for a branch that moved.")] = False,
) -> None:
    """Make an image for each build, unless the engine or the registry has it."""
    from tvm_matrix.environments.choice import choose_backend

    name, builds = choose_one("--backend", backend, ("docker", "local", "auto")), _selected(tvm)
    if name != "docker":
        if rebuild:
            raise BadInput("--rebuild is for images. To reinstall, run `tvm-matrix clean --tvm ID` first.")
        chosen = choose_backend(name, base_image)
        _for_each(builds, lambda one: f"ready ({chosen.provision(one, _extra(torch), _say).backend})")
        return
    images = _images(base_image, registry)
    _for_each(builds, _in_images(lambda one: images.obtain(one, _extra(torch), _say, rebuild).name))


def pull(
    tvm: Tvm = None, base_image: BaseImage = None, registry: Registry = None, torch: Torch = False
) -> None:
    """Pull each build's image from the registry."""
    builds = _selected(tvm)
    images = _images(base_image, registry, need_registry=not all(one.image for one in builds))
    _for_each(builds, _in_images(lambda one: f"pulled {images.pull(one, _extra(torch), _say).name}"))


def push(
    tvm: Tvm = None, base_image: BaseImage = None, registry: Registry = None, torch: Torch = False
) -> None:
    """Push each build's image to the registry."""
    builds = _selected(tvm)
    images = _images(base_image, registry, need_registry=True)
    _for_each(builds, _in_images(lambda one: f"pushed {images.push(one, _extra(torch))}"))


def lock(tvm: Tvm = None) -> None:
    """Resolve the builds' packages again, and write their locks. Default: all that have a tested binary."""
    from tvm_matrix.catalog.locks import is_shipped, refresh_lock, refresh_tool_lock, shipped_tools
    from tvm_matrix.catalog.selection import known_builds
    from tvm_matrix.catalog.torch_locks import refresh_torch_lock
    from tvm_matrix.environments.choice import excusing_untested

    def refresh(one: "Build") -> str:
        if not one.is_locked:
            raise Unavailable("It has no packages of its own to lock.")
        with excusing_untested(one):
            paths = [refresh_lock(one), refresh_torch_lock(one) if is_shipped(one) else None]
        return ", ".join(str(path) for path in paths if path)

    if tvm:
        _for_each(_selected(tvm), refresh)
        return
    for name in shipped_tools():
        echo(f"{name}: {refresh_tool_lock(name)}")
    builds = known_builds().values()
    _for_each([one for one in builds if one.tested and one.is_locked], refresh)


def clean(
    tvm: Tvm = None,
    only: Annotated[
        list[str] | None,
        Option(
            metavar="LIST",
            help="containers, images, environments, downloads, observations, leftovers, "
            "locks, names, simulator. Default: all but the last three.",
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show, and remove nothing.")] = False,
) -> None:
    """Show and remove what tvm-matrix has put in its cache folder and on the Docker engine."""
    from tvm_matrix.environments.cleaning import KEPT_KINDS, KINDS, in_cache, on_engine
    from tvm_matrix.environments.containers.engine import Engine

    kinds, items = choose("--only", only, KINDS), []
    if {"containers", "images"}.intersection(kinds):
        try:
            items += on_engine(Engine())
        except Broken as error:
            _say(f"Containers and images are left as they are. {error}")
    if set(kinds) - {"containers", "images"}:
        items += in_cache()
    ids = _ids_among(split_list("--tvm", tvm), {item.build for item in items if item.build})
    items = [item for item in items if item.kind in kinds and (not tvm or item.build in ids)]

    def show(item: "Item", why_kept: object = None) -> None:
        note = f"  kept: {why_kept}" if why_kept else ""
        echo(f"{item.kind:<12} {item.size / 1e6:>7.0f} MB  {item.name}{note}")

    spared = [] if only else [item for item in items if item.kind in KEPT_KINDS]
    items = [item for item in items if item not in spared]
    for item in spared:
        show(item, f"to remove it, give --only {item.kind}")
    kept = 0
    for item in items:
        try:
            if not dry_run:
                item.remove()
        except (Broken, OSError) as error:
            kept += 1
            show(item, error)
        else:
            show(item)
    if not items:
        echo("Nothing to remove.")
    else:
        echo(f"{'Would remove' if dry_run else 'Removed'} {len(items) - kept} of {len(items)}.")


def doctor(base_image: BaseImage = None, registry: Registry = None) -> None:
    """Check the Docker engine, the disk, the GPU and the package index, and say how to mend each."""
    from textwrap import indent

    from tvm_matrix.catalog.config import read_config
    from tvm_matrix.environments.doctor import examine

    failed = False
    for finding in examine(read_config(base_image=base_image, registry=registry)):
        text = indent(f"{finding.text}\n{finding.remedy}", " " * 21).strip()
        echo(f"{finding.level:<8}{finding.subject:<13}{text}")
        failed |= finding.level == "failed"
    if failed:
        raise typer.Exit(EXIT_BROKEN)


def _selected(tvm: list[str] | None) -> list["Build"]:
    from tvm_matrix.catalog.selection import select_builds

    return select_builds(split_list("--tvm", tvm))


def _ids_among(terms: Sequence[str], present: set[str]) -> set[str]:
    """A build may have left things behind though nothing declares it any more."""
    ids = present.intersection(terms)
    for term in set(terms) - ids:
        try:
            ids.update(one.id for one in _selected([term]))
        except BadInput:
            raise BadInput(f"--tvm: unknown build '{term}'. {suggest(term, sorted(present))}") from None
    return ids


def _extra(torch: bool) -> str | None:
    return "torch" if torch else None


def _images(base_image: str | None, registry: str | None, need_registry: bool = False) -> "Images":
    from tvm_matrix.catalog.config import read_config
    from tvm_matrix.environments.containers.backend import DockerBackend

    config = read_config(base_image=base_image, registry=registry)
    if need_registry:
        config.required_registry()
    return DockerBackend(config).images


def _in_images(action: Callable[["Build"], str]) -> Callable[["Build"], str]:
    from tvm_matrix.environments.choice import excusing_untested

    def act(one: "Build") -> str:
        if one.install:
            raise Unavailable("An attached install has no image.")
        with excusing_untested(one):
            return action(one)

    return act


def _for_each(builds: Sequence["Build"], action: Callable[["Build"], str]) -> None:
    """Runs the action on each build, and goes on when one fails."""
    failed = []
    for one in builds:
        try:
            echo(f"{one.id}: {action(one)}")
        except Unavailable as error:
            echo(f"{one.id}: skipped. {error}")
        except Broken as error:
            _say(f"{one.id}: failed. {error}")
            failed.append(one.id)
    if failed:
        raise Broken(f"{len(failed)} of {len(builds)} failed: {', '.join(failed)}")


def _say(text: str) -> None:
    echo(text, err=True)


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        echo("  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip())
