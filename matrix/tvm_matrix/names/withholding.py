"""This module leaves to a person the rewrites that would change what a program means, or hide a fault."""

import ast
from collections.abc import Collection
from dataclasses import replace

from tvm_matrix.names.calls import takes_target
from tvm_matrix.names.findings import Missing
from tvm_matrix.names.fixable import is_fixable
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.merged import classes_made_one, keeps_an_old_name, may_tell_apart, merged_into
from tvm_matrix.names.scopes import Use, Uses
from tvm_matrix.names.spellings import refuses_device
from tvm_matrix.names.variables import holder_of, is_named_only_by, variable_of


def with_unsure_withheld(found: list[Missing], uses: Uses, build: Inventory) -> list[Missing]:
    used = {use.names[0] for use in uses.names}
    unmended = {one.node for one in found if one.kind == "argument" and not (one.edits or one.doubtful)}

    def checked(one: Missing) -> Missing:
        if not one.use or not is_fixable(one, guarded_too=True):
            return one
        if one.kind == "spelling" and isinstance(one.node, ast.Constant):
            return _checked_target(one, one.use, uses)
        if one.kind != "name":
            return one
        # Under its new name the call would look as if it had been written for the build.
        if one.node in unmended:
            return replace(one, withheld="its arguments have moved too")
        name = one.use.names[0]
        is_class_use = may_tell_apart(one.use) and not keeps_an_old_name(name, build)
        if is_class_use and (classes := classes_made_one(name, used, build)):
            return replace(one, withheld=f"{' and '.join(classes)} are now one class")
        return one

    found = list(map(checked, found))
    reasons = {(one.use.root.alias, one.name): one.withheld for one in found if one.use and one.withheld}
    return [_checked_import(one, reasons) for one in found]


def withheld_if_imported(one: Missing, exported: Collection[str]) -> Missing:
    """`exported` has the variables that other files take from the finding's file."""
    if one.variable and (one.variable in exported or "*" in exported):
        return replace(one, needless=False, withheld=f"another file imports {one.variable}")
    return one


def _checked_import(one: Missing, reasons: dict[tuple[ast.alias | None, str], str]) -> Missing:
    """A new import would rewrite each use of the name, so it waits for those that are withheld."""
    if not isinstance(one.node, ast.alias):
        return one
    if reason := reasons.get((one.node, one.name)):
        return replace(one, needless=False, withheld=reason)
    if merged_into(one.name, one.build) and not keeps_an_old_name(one.name, one.build):
        return replace(one, variable=variable_of(one.node))
    return one


def _checked_target(one: Missing, use: Use, uses: Uses) -> Missing:
    """A variable's string becomes an object only if nothing but TVM is ever given that variable."""
    assert isinstance(one.node, ast.Constant)
    if one.node in _arguments(use):
        return one
    if holder := holder_of(one.node, uses.trees):
        variable, scope = holder
        text = str(one.node.value)
        takers = (
            other
            for other in uses.names
            if takes_target(other.names[0]) or refuses_device(other.names[0], text, one.build)
        )
        known = [given for other in takers for given in _arguments(other)]
        known += (name for node in ast.walk(scope) if isinstance(node, ast.Assign) for name in node.targets)
        if is_named_only_by(variable, known, [scope]):
            return replace(one, variable=variable if isinstance(scope, ast.Module) else "")
    return replace(one, withheld="its variable may also be used as a string")


def _arguments(use: Use) -> list[ast.expr]:
    return [*use.call.args, *(keyword.value for keyword in use.call.keywords)] if use.call else []
