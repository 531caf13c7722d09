"""This module decides which findings the porter rewrites. A plain scan asks it, without LibCST."""

import ast

from tvm_matrix.names.edits import start_of
from tvm_matrix.names.findings import Missing
from tvm_matrix.names.replacements import surely_now


def is_fixable(one: Missing, guarded_too: bool = False) -> bool:
    use = one.use
    is_annotation = bool(use and "unevaluated" in use.guard.catches)
    if one.doubtful or one.withheld or one.quoting == "escaped":
        return False
    if one.guarded and not (guarded_too or is_annotation):
        return False
    if one.needless:
        return not one.quoting
    if one.edits or not use or one.kind in ("keyword", "argument"):
        return bool(one.edits)
    if len(use.names) > 1 or use.form not in ("import", "attribute", "method"):
        return False
    if not (one.replacement and one.replacement.sure):
        return False
    new, statement = new_name(one), use.root.statement
    if isinstance(one.node, ast.Constant):
        # A target that a variable holds may have been written before `tvm` was imported, or in another cell.
        is_near = use.cell is None or (use.call is not None and one.node in ast.walk(use.call))
        is_after = statement is not None and (
            use.cell is not None or start_of(statement) < start_of(one.node)
        )
        return is_near and is_after and not one.quoting
    if use.form == "import":
        owner = one.build.entry(new.rpartition(".")[0])
        return not one.quoting and (not new.startswith("tvm.") or bool(owner and owner.kind == "module"))
    # No import can be added inside a string.
    return not one.quoting or new.startswith(f"{surely_now(use.root.names[0], one.build)}.") or is_annotation


def new_name(one: Missing) -> str:
    """Returns the whole name to write for a use, with any end that is none of TVM's."""
    if one.needless:
        return ""
    assert one.use and one.replacement
    return one.replacement.name + (one.use.names[0].removeprefix(one.name) if one.kind == "name" else "")
