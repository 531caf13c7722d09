"""Lists the Python names of this installation, by importing all but its programs. Needs a process of its own.

matrix/tvm_matrix/names/inventory.py describes the entries.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import importlib.util
import inspect
import sys
import types
from collections import deque
from pathlib import Path
from typing import Any, Callable, Iterator

from .missing_packages import Placeholder, import_with_placeholders
from .runnable_modules import is_program, outline

PACKAGES = ("tvm", "tvm_ffi")
# Namespaces such as T.cuda.wgmma are objects inside objects. Deeper ones are data.
_VALUE_DEPTH = 4
_NO_SUCH_NAME = "no_release_has_this_name"


def sources_digest() -> str:
    """The digest is equal for two installations with the same Python files, wherever they lie."""
    state = hashlib.sha256()
    for name, source in _sources("tvm"):
        state.update(name.encode() + hashlib.sha256(source).digest())
    return state.hexdigest()[:32]


def entries() -> dict[str, list[Any]]:
    _speed_up_inspect()
    modules: dict[str, types.ModuleType | None] = {}
    read: dict[str, list[Any]] = {}
    for package in PACKAGES:
        for name, source in _sources(package):
            # Importing a module imports its package first.
            if name.rpartition(".")[0] in read or is_program(name, source):
                read.update(outline(name, source))
            else:
                modules[name] = import_with_placeholders(name, PACKAGES)
    return {**read, **_Walk(modules).run()}


def _speed_up_inspect() -> None:
    """TVMScript inspects the whole stack for each kernel, and inspect searches all modules for each frame."""
    search = inspect.getmodule

    def getmodule(thing: Any, _filename: str | None = None) -> types.ModuleType | None:
        if inspect.isframe(thing):
            return sys.modules.get(thing.f_globals.get("__name__", ""))
        return search(thing, _filename)

    inspect.getmodule = getmodule  # type: ignore[assignment]


def _sources(package: str) -> Iterator[tuple[str, bytes]]:
    spec = importlib.util.find_spec(package)
    if spec and spec.origin:
        yield from _modules_in(Path(spec.origin).parent, package)


def _modules_in(folder: Path, package: str) -> Iterator[tuple[str, bytes]]:
    init = folder / "__init__.py"
    yield package, init.read_bytes() if init.is_file() else b""
    for path in sorted(folder.iterdir()):
        if not path.stem.isidentifier() or path.stem.startswith("__"):
            continue
        if path.suffix == ".py":
            yield f"{package}.{path.stem}", path.read_bytes()
        # Wheels put upstream's examples and test scripts at the top, in folders with no __init__.py.
        elif (path / "__init__.py").is_file() or ("." in package and any(path.glob("*.py"))):
            yield from _modules_in(path, f"{package}.{path.name}")


def _is_ours(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in PACKAGES


def _is_public(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and (name[0] != "_" or name == "__version__")


class _Walk:
    def __init__(self, modules: dict[str, types.ModuleType | None]) -> None:
        self._modules = modules
        self._entries: dict[str, list[Any]] = {}
        # Holds each object too, so that its id is not used again.
        self._homes: dict[int, tuple[str, object]] = {}
        self._waiting: deque[tuple[str, Any, int]] = deque()
        self._words = {
            word for module in modules.values() if module for word in vars(module) if _is_public(word)
        }

    def run(self) -> dict[str, list[Any]]:
        for name, module in self._modules.items():
            if module is None:
                self._entries[name] = ["module", {}, [], None, True]
            else:
                self._home(module, name, 0)
        while self._waiting:
            home, thing, depth = self._waiting.popleft()
            self._entries[home] = self._describe(home, thing, depth)
        return self._entries

    def _home(self, thing: Any, seen_at: str, depth: int) -> str:
        """Returns the key of an object's entry, or "" for an object of another package."""
        if isinstance(thing, Placeholder):
            return ""
        thing = vars(thing).get("__tvm_backend_module__", thing) if inspect.ismodule(thing) else thing
        if id(thing) in self._homes:
            return self._homes[id(thing)][0]
        if inspect.ismodule(thing):
            home = thing.__name__
            if not _is_ours(home):
                return ""
        elif inspect.isclass(thing) or inspect.isroutine(thing):
            if not _is_ours(getattr(thing, "__module__", None) or "tvm"):
                return ""
            home = _definition(thing) or seen_at
        elif _is_ours(type(thing).__module__) or isinstance(thing, types.SimpleNamespace):
            home = seen_at
        else:
            # Numbers, tables and the like. Equal ones may be one object, so each place has its own entry.
            if type(thing).__module__ in ("typing", "__future__", "logging"):
                return ""
            self._entries[seen_at] = ["value", {}, [], None, True]
            return seen_at
        self._homes[id(thing)] = home, thing
        self._waiting.append((home, thing, depth))
        return home

    def _describe(self, home: str, thing: Any, depth: int) -> list[Any]:
        if inspect.ismodule(thing):
            found, is_open = self._module_members(thing)
            return ["module", self._members(found, home + ":", 0), [], None, is_open]
        if inspect.isclass(thing):
            return self._class(home, thing)
        own = getattr(thing, "__dict__", None)
        own = dict(own) if isinstance(own, dict) else {}
        members = self._members(own, home + ".", depth + 1) if depth < _VALUE_DEPTH else {}
        if inspect.isroutine(thing):
            return ["function", members, [], _parameters(thing, _is_method(home, thing)), False]
        kind = type(thing)
        call = inspect.getattr_static(kind, "__call__", None)
        is_open = depth >= _VALUE_DEPTH or inspect.getattr_static(kind, "__getattr__", None) is not None
        if kind.__name__ in ("Function", "PackedFunc") and not kind.__module__.startswith("tvm.relax"):
            return ["function", {}, [], None, True]
        base = self._home(kind, home + ".type", depth)
        return ["value", members, [base] if base else [], _parameters(call, True), is_open]

    def _members(self, found: dict[str, Any], prefix: str, depth: int) -> dict[str, str]:
        names = sorted(name for name in found if _is_public(name))
        return {name: self._home(found[name], prefix + name, depth) for name in names}

    def _module_members(self, module: types.ModuleType) -> tuple[dict[str, Any], bool]:
        found = dict(vars(module))
        if "__getattr__" not in found:
            return found, False
        # A lazy module cannot list its names, so ask it for every word that it or any other module holds.
        words = self._words | set(_strings(found["__getattr__"]))
        for table in found.values():
            if isinstance(table, (dict, set, frozenset, list, tuple)):
                words.update(word for word in table if _is_public(word))
        for word in sorted(words - set(found)) + [_NO_SUCH_NAME]:  # noqa: RUF005
            with contextlib.suppress(Exception):
                found[word] = getattr(module, word)
        if _NO_SUCH_NAME in found:
            return dict(vars(module)), True
        return found, False

    def _class(self, home: str, kind: type) -> list[Any]:
        found = {name: _unbound(value) for name, value in vars(kind).items()}
        found.update(vars(kind).get("_member_map_", {}))  # an enumeration
        lazy = inspect.isfunction(inspect.getattr_static(type(kind), "__getattr__", None))
        lazy = lazy and _is_ours(type(kind).__module__)
        for word in sorted(self._words - set(dir(kind))) if lazy else ():
            with contextlib.suppress(Exception):
                found[word] = getattr(kind, word)
        if lazy and hasattr(kind, _NO_SUCH_NAME):
            found = {name: found[name] for name in vars(kind) if name in found}
        members = self._members(found, home + ".", 1)
        bases = [self._home(base, f"{home}.base{n}", 0) for n, base in enumerate(kind.__mro__[1:])]
        for base, base_home in zip(kind.__mro__[1:], bases):
            if not base_home:
                inherited = (name for name in vars(base) if _is_public(name))
                members.update({name: "" for name in inherited if _owner(kind, name) is base})
        direct = [home for base, home in zip(kind.__mro__[1:], bases) if home and base in kind.__bases__]
        makers = (inspect.getattr_static(kind, name) for name in ("__init__", "__new__"))
        maker = next((f for f in map(_unbound, makers) if inspect.isfunction(f)), None)
        if inspect.isfunction(inspect.getattr_static(type(kind), "__call__", None)):
            maker = None
        return ["class", members, direct, _parameters(maker, True), lazy or Placeholder in kind.__mro__]


def _unbound(member: Any) -> Any:
    return member.__func__ if isinstance(member, (staticmethod, classmethod)) else member


def _owner(kind: type, name: str) -> type:
    return next(base for base in kind.__mro__ if name in vars(base))


def _definition(thing: Any) -> str | None:
    """Returns module:name if the object is found there. A wrapper carries the name of what it wraps."""
    module, name = getattr(thing, "__module__", None), getattr(thing, "__qualname__", None)
    if not isinstance(module, str) or not isinstance(name, str):
        return None
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return f"{module}:{name}" if _unbound(found) is thing else None


def _is_method(home: str, function: Callable[..., Any]) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    first = code.co_varnames[: min(1, code.co_argcount)] if code else ()
    return "." in home.partition(":")[2] and first in (("self",), ("cls",)) and not inspect.ismethod(function)


def _parameters(function: Any, skip_first: bool) -> list[str] | None:
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return None
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    if skip_first and parameters and parameters[0].kind != parameters[0].VAR_POSITIONAL:
        del parameters[0]
    words: list[str] = []
    for parameter in parameters:
        if parameter.kind == parameter.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(parameter.kind.name, "")
        words.append(stars + parameter.name + ("" if parameter.default is parameter.empty else "="))
    # A wrapper may take keywords out before it calls what it wraps, as TVMScript's do with dtype.
    extra: set[str] = set()
    while hasattr(function, "__wrapped__") and hasattr(function, "__code__"):
        code = function.__code__
        extra.update(_strings(function), code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        function = function.__wrapped__
    return words + ["~" + word for word in sorted(extra - {p.name for p in parameters} - {"self"})]


def _strings(function: Any) -> Iterator[str]:
    for constant in getattr(getattr(function, "__code__", None), "co_consts", ()):
        words = constant if isinstance(constant, (tuple, frozenset)) else (constant,)
        yield from (word for word in words if _is_public(word))
