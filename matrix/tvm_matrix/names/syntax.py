"""This module parses Python of any version, whichever version it runs on."""

import ast
import warnings


def parse(source: str | bytes) -> ast.Module:
    """Raises SyntaxError for what no Python 3 would take."""
    try:
        return parse_natively(source)
    except SyntaxError:
        # LibCST takes a quarter of a second to import, and few files need it.
        from tvm_matrix.names.newer_syntax import parse_newer

        if tree := parse_newer(source):
            return tree
        raise


def parse_natively(source: str | bytes) -> ast.Module:
    """Raises SyntaxError for all that this Python would not take."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff") if isinstance(source, str) else source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it is nested too deeply") from None
