"""This module ports `a, b = tvm.testing.parameters(…)`, which went with TVM's pytest plugin.

It becomes one `tvm.testing.parameter` of tuples, and a fixture for each of the names.
"""

import ast

from tvm_matrix.names.edits import Edit, end_of, inserted, last_word_replaced, replaced
from tvm_matrix.names.scopes import Use

FIXTURES = "tvm.testing.parameter, with a fixture for each name"


def fixture_names(use: Use) -> list[str]:
    """Returns the names that a use of `parameters` defines, or none if it has any other form."""
    match use.statement, use.node:
        case ast.Assign([ast.Tuple(targets)]), ast.Attribute() if use.call and not use.quoting:
            names = [target.id for target in targets if isinstance(target, ast.Name)]
            return names if len(names) == len(targets) else []
    return []


def fixture_edits(use: Use, lines: list[str]) -> list[Edit]:
    statement, names = use.statement, fixture_names(use)
    assert isinstance(statement, ast.Assign) and isinstance(use.node, ast.Attribute)
    indent, last = lines[statement.lineno - 1][: statement.col_offset], lines[end_of(statement)[0] - 1]
    together = "_and_".join(names) if len(names) > 1 else f"{names[0]}_row"
    # Only a class body can indent it, since pytest finds no fixture inside a function.
    gap, own = (["", ""], "") if not indent else ([""], "self, ")
    added = [
        line
        for place, name in enumerate(names)
        for line in (
            *gap,
            "@pytest.fixture",
            f"def {name}({own}{together}):",
            f"    return {together}[{place}]",
        )
    ]
    text = last.rstrip("\r\n")
    newline = last.removeprefix(text) or "\n"
    return [
        replaced(statement.targets[0], together),
        last_word_replaced(use.node, "parameter"),
        inserted(
            (end_of(statement)[0], len(text.encode())),
            "".join(newline + (line and indent + line) for line in added),
        ),
    ]
