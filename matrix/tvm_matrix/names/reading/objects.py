"""This module holds the objects that reading TVM's source finds, and turns them into entries."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import TypeAlias

from tvm_matrix.names.inventory import Entry, Kind

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(eq=False)
class Thing:
    kind: Kind
    home: str
    # None stands for an object of another package.
    members: dict[str, Thing | None] = field(default_factory=dict)
    bases: list[Thing] = field(default_factory=list)
    parameters: list[str] | None = None
    open: bool = False
    # The content of a list of strings, such as __all__.
    strings: list[str] | None = None
    definition: Function | None = None

    def find(self, name: str) -> Thing | None:
        if name in self.members:
            return self.members[name]
        return next((found for base in self.bases if (found := base.find(name))), None)


def parameters_of(function: Function | ast.Lambda, skip_first: bool) -> list[str]:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    first_default = len(positional) - len(given.defaults)
    words = [f"{one.arg}=" if place >= first_default else one.arg for place, one in enumerate(positional)]
    del words[:skip_first]
    if given.vararg or given.kwonlyargs:
        words.append("*" + (given.vararg.arg if given.vararg else ""))
    words += [
        f"{one.arg}=" if value else one.arg
        for one, value in zip(given.kwonlyargs, given.kw_defaults, strict=True)
    ]
    return words + (["**" + given.kwarg.arg] if given.kwarg else [])


def wrapped_by(wrapper: Function, parameters: list[str] | None) -> list[str] | None:
    """A wrapper may take keywords out before it calls what it wraps, as TVMScript's do with dtype."""
    if parameters is None:
        return None
    extra = set()
    for inner in ast.walk(wrapper):
        if isinstance(inner, ast.FunctionDef) and inner is not wrapper and inner.args.kwarg:
            extra |= {one.arg for one in inner.args.args + inner.args.kwonlyargs}
            constants = (node.value for node in ast.walk(inner) if isinstance(node, ast.Constant))
            extra |= {word for word in constants if isinstance(word, str) and word.isidentifier()}
    known = {word.strip("*=~") for word in parameters} | {"self"}
    return parameters + ["~" + word for word in sorted(extra - known) if word[0] != "_"]


def entries_of(modules: list[Thing]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    homes: dict[Thing, str] = {}
    taken: set[str] = set()
    waiting: list[Thing] = []

    def home_of(thing: Thing | None) -> str:
        if thing is None:
            return ""
        if thing not in homes:
            home = thing.home
            while home in taken:  # a name that was bound twice, with both objects still in reach
                home += "'"
            homes[thing] = home
            taken.add(home)
            waiting.append(thing)
        return homes[thing]

    for module in modules:
        home_of(module)
    for thing in waiting:
        public = sorted(name for name in thing.members if name[0] != "_" or name == "__version__")
        members = {name: home_of(thing.members[name]) for name in public}
        bases = [home_of(base) for base in thing.bases]
        entries[homes[thing]] = Entry(thing.kind, members, bases, thing.parameters, thing.open)
    return entries
