"""This module finds those of a program's uses of TVM that break on a build."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain

from tvm_matrix.names.calls import changed_calls
from tvm_matrix.names.documents import document_of
from tvm_matrix.names.fields import defined_in, missing_fields, new_member
from tvm_matrix.names.findings import Missing, found_in
from tvm_matrix.names.fixable import is_fixable
from tvm_matrix.names.fixtures import FIXTURES, fixture_names
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.merged import merged_classes
from tvm_matrix.names.replacements import Replacement, as_it_was, surely_now
from tvm_matrix.names.scopes import Use, Uses
from tvm_matrix.names.shipped import ever_existed, releases
from tvm_matrix.names.strings import loose_targets, missing_strings
from tvm_matrix.names.table import is_same_object, names_in, row_for
from tvm_matrix.names.uses import find_uses
from tvm_matrix.names.variables import is_named_only_by, variable_of
from tvm_matrix.names.withholding import with_unsure_withheld


def scan_source(source: str, build: Inventory) -> list[Missing]:
    """Lists all findings of one file that stands alone, guarded or not, by line. Raises SyntaxError."""
    return missing(find_uses(document_of(source).cells), build, defined_in([source]))


def missing(uses: Uses, build: Inventory, is_own: Callable[[str], bool]) -> list[Missing]:
    found = with_unsure_withheld(list(each_missing(uses, build, is_own)), uses, build)
    found += merged_classes(uses, build)
    return sorted(found, key=lambda one: (one.cell or 0, one.line, one.node.col_offset))


def each_missing(uses: Uses, build: Inventory, is_own: Callable[[str], bool]) -> Iterator[Missing]:
    """`is_own` says whether the project itself defines a member of that name. Quick checks go first."""
    found = set()
    for one in chain(_missing_names(uses, build), changed_calls(uses, build)):
        found.add(one.node)
        yield one
    yield from (one for one in missing_fields(uses, build, is_own) if one.node not in found)
    yield from missing_strings(uses, build)
    yield from loose_targets(uses, build, found)


def _missing_names(uses: Uses, build: Inventory) -> Iterator[Missing]:
    for use in uses.names:
        if all(_lacks(use.form, name, build) for name in use.names) and (one := _missing_name(use, build)):
            if isinstance(one.node, ast.alias) and _is_needless_import(one, one.node, uses):
                one = replace(one, needless=True, variable=variable_of(one.node))
            yield one


def _is_needless_import(one: Missing, alias: ast.alias, uses: Uses) -> bool:
    """Whether an import has no sure replacement, but each use of what it imports has one of its own."""
    if alias.name == "*" or "." in alias.name:
        return False
    if not any(
        row_for(one.name, section) for section in ("constructors", "classes", "annotations", "expressions")
    ):
        return False
    through = [use for use in uses.names if use.root.alias is alias and use.form != "import"]
    for use in through:
        found = _missing_name(use, one.build)
        if not (found and found.instead and is_fixable(found, guarded_too=one.guarded)):
            return False
    heads = (use.head for use in uses.names if len(use.names) == 1)
    return is_named_only_by(variable_of(alias), heads, uses.trees)


def unchecked(uses: Uses, build: Inventory) -> set[str]:
    """Returns the names of which the inventory cannot say whether the build has them."""
    names = (use.names[0] for use in uses.names if use.form in ("import", "attribute", "text"))
    return {name for name in names if build.has(name) is None}


def _missing_name(use: Use, build: Inventory) -> Missing | None:
    name = next((name for name in use.names if ever_existed(name)), use.names[0])
    if use.form == "starred" and not ever_existed(as_it_was(name)):
        return None
    if use.quoting and not use.root.statement and _is_the_same_text(use, build):
        return None
    failure = "import" if use.form == "import" else "attribute"
    one = found_in(use, "name", _trimmed(name, build), use.node, build, failure)
    if use.form == "text" and use.guard.covers("import", build):
        one = replace(one, guarded=True)
    instead = _by_its_use(use, one.name, build) if one.name == name else None
    return replace(one, instead=Replacement(instead, "renamed")) if instead else one


def _is_the_same_text(use: Use, build: Inventory) -> bool:
    """Whether a word of TVMScript in a string still works, since the parser gives it the build's own `T`."""
    old, now = use.root.names[0], surely_now(use.root.names[0], build)
    return bool(now) and surely_now(use.names[0], build) == f"{now}{use.names[0].removeprefix(old)}"


def _by_its_use(use: Use, name: str, build: Inventory) -> str | None:
    """Finds what the table has for a name that no one name replaces in all of its uses."""
    has_one_argument = use.call and len(use.call.args) == 1 and not use.call.keywords
    if has_one_argument and (maker := row_for(name, "constructors")) and build.has(maker):
        return maker
    if use.form == "method" and (member := new_member(name, build)) and member.sure:
        return member.name
    kind = row_for(name, "classes") or (row_for(name, "annotations") if use.role == "annotation" else None)
    if use.role in ("type", "annotation") and not use.call and kind and build.has(kind):
        return kind
    if is_same_object(name, "tvm.testing.parameters") and build.has("tvm.testing.parameter"):
        return FIXTURES if fixture_names(use) else None
    text = row_for(name, "expressions")
    if not text or not all(map(build.has, names_in(text))):
        return None
    fits = "{}" not in text or (use.role == "decorator" and not (use.call and use.call.keywords))
    return text.replace("{}", "(…)" if use.call and use.call.args else "()") if fits else None


@cache
def _lacks(form: str, name: str, build: Inventory) -> bool:
    if form not in ("method", "override"):
        return build.has(name) is False
    # An instance may have more than its class shows, so only what was once a method is missed.
    owner, _, word = name.rpartition(".")
    if not any(_is_method(owner, word, names) for names in releases().values()):
        return False
    now = surely_now(owner, build)
    entry = build.entry(now) if now else None
    return bool(entry and entry.kind == "class" and build.has(f"{now}.{word}") is False)


def _is_method(owner: str, word: str, names: Inventory) -> bool:
    kind, method = names.entry(owner), names.entry(f"{owner}.{word}")
    return bool(kind and method and (kind.kind, method.kind) == ("class", "function"))


@cache
def _trimmed(name: str, build: Inventory) -> str:
    """Drops the end of a name such as tvm.relay.Op.name.upper, which is none of TVM's."""
    lookups = [names.lookup(name) for names in releases().values()]
    if any(one.present for one in lookups):
        return name
    deepest = max(lookups, key=lambda one: (one.present is None, one.depth))
    end = max(deepest.depth + (deepest.present is False), build.lookup(name).depth + 1)
    return ".".join(name.split(".")[:end])
