"""A finding is one use of TVM that fails on a build, or that means something else there."""

import ast
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tvm_matrix.names.edits import Edit, Node
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.keywords import ever_took
from tvm_matrix.names.replacements import Replacement, as_it_was, replacement
from tvm_matrix.names.scopes import Quoting, Use
from tvm_matrix.names.shipped import ever_existed

Kind: TypeAlias = Literal[
    "name",  # tvm.nd.array
    "keyword",  # tvm.relax.call_tir(out_sinfo=)
    "spelling",  # "llvm -mcpu=x" or tvm.device("llvm")
    "field",  # .struct_info
    "argument",  # a call whose positional arguments moved
    "class",  # a class that became a function, where a class is needed
    "merged",  # a class that became one with another, where it tells objects apart
    "result",  # a call whose result changed, where that is used
    "switch",  # a call that needs a further keyword to mean what it did
    "string",  # "tir.noalias"
    "script",  # TVMScript in a string that could not be read
]


@dataclass(frozen=True)
class Missing:
    kind: Kind
    name: str
    line: int
    cell: int | None
    # Behind a try, hasattr or the like that keeps the program going on this build.
    guarded: bool
    build: Inventory = field(repr=False)
    node: Node = field(repr=False, compare=False)
    # It is None for a field or a string, which belong to no dotted name.
    use: Use | None = field(default=None, repr=False, compare=False)
    quoting: Quoting | None = field(default=None, repr=False)
    # Only a run can tell whether it breaks, as when the class of an object is unknown. It is not counted.
    doubtful: bool = False
    # Where it is None for a name, the inventories are asked, which takes too long to do for every release.
    instead: Replacement | None = field(default=None, repr=False)
    # What mends it, where that needs no import.
    edits: tuple[Edit, ...] = field(default=(), repr=False, compare=False)
    # For arguments that moved, the parameters that the build's function has. For a class, all it covers.
    detail: str = field(default="", repr=False)
    # It is an import that is left with no use once the uses are rewritten.
    needless: bool = field(default=False, repr=False)
    # Why a rewrite is left to a person, although the replacement is known.
    withheld: str = field(default="", repr=False)
    # The variable that the rewrite drops or gives another meaning, which matters to files that import it.
    variable: str = field(default="", repr=False)

    @property
    def counts(self) -> bool:
        return not (self.guarded or self.doubtful)

    @property
    def replacement(self) -> Replacement | None:
        if self.instead or self.kind != "name":
            return self.instead
        return replacement(as_it_was(self.name), self.build)

    @property
    def ever_existed(self) -> bool | None:
        """False where no release has it, so that the program is at fault and not an upgrade."""
        if isinstance(self.node, ast.keyword) and self.use:
            return ever_took(as_it_was(self.use.names[0]), self.node.arg or "")
        return self.kind != "name" or ever_existed(as_it_was(self.name))


def found_in(use: Use, kind: Kind, name: str, node: Node, build: Inventory, failure: str) -> Missing:
    """Makes a finding of a use. `failure` says what a `try` must catch to guard it."""
    inside = (one for one in use.root.optional if any(f"{name}.".startswith(f"{one}.") for name in use.names))
    guarded = use.guard.covers(failure, build) or any(build.has(one) is False for one in inside)
    line = (node.end_lineno if use.form == "method" and node is use.node else None) or node.lineno
    return Missing(kind, name, line, use.cell, guarded, build, node, use, use.quoting)
