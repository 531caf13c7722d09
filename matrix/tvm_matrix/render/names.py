"""This module words what `api` prints, as text and as JSON."""

from collections.abc import Iterator
from typing import Any

from tvm_matrix.names.history import History
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.replacements import Replacement, replacement
from tvm_matrix.names.shipped import having, releases, span
from tvm_matrix.names.table import row_for


def history_json(found: History, build: Inventory) -> dict[str, Any]:
    return {
        "name": found.name,
        "releases": found.releases,
        **replacement_json(replacement(found.name, build)),
        "kind": found.kind,
        "unknown": found.unknown,
        "signatures": [{"parameters": text, "releases": ids} for text, ids in found.signatures.items()],
        "replacements": [{**one._asdict(), "releases": ids} for one, ids in found.replacements.items()],
        "nearest": found.nearest,
    }


def history_lines(found: History, build: Inventory | None) -> Iterator[str]:
    if found.releases:
        yield f"{found.name}{f', a {found.kind},' if found.kind else ''} is in {span(found.releases)}."
    elif not found.name.startswith("tvm"):
        yield f"{found.name} is not the full name of anything in TVM."
    else:
        yield f"{found.name} is in no {'inventory' if found.unknown else 'release'}."
    if found.unknown:
        yield f"  {span(found.unknown)}: the inventory cannot tell"
    for signature, ids in found.signatures.items():
        yield f"  {span(ids)}: ({signature})"
    for one, ids in found.replacements.items():
        yield f"  {span(ids)}: {one}"
    newest = list(releases().values())[-1]
    if found.releases and newest.has(found.name) is False and not replacement(found.name, newest):
        expression = row_for(found.name, "expressions")
        yield f"  {newest.id}: {f'write {expression}' if expression else 'no replacement is known'}"
    if other := row_for(found.name, "results"):
        yield f"  {span(having(other))}: it has another result; for the old one, use {other}"
    if maker := row_for(found.name, "constructors"):
        yield f"  {maker} makes such an object"
    if found.nearest:
        yield "  Nearest: " + ", ".join(f"{name} ({span(having(name))})" for name in found.nearest)
    if build:
        answer = {True: "has it", False: "lacks it", None: "may have it: its inventory cannot tell"}
        instead = replacement(found.name, build)
        yield f"  {build.id} {answer[build.has(found.name)]}{f'; {instead}' if instead else ''}"


def replacement_json(found: Replacement | None) -> dict[str, str | None]:
    """A guess has a field of its own, so that no script takes it for a fact."""
    guessed = found is not None and found.basis == "guess"
    return {
        "replacement": found.name if found and not guessed else None,
        "basis": found.basis if found else None,
        "guess": found.name if found and guessed else None,
    }
