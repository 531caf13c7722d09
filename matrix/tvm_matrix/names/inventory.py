"""An inventory holds one build's Python names, as a graph of modules, classes, functions and values."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import zstandard

Kind: TypeAlias = Literal["module", "class", "function", "value"]
Method: TypeAlias = Literal["imported", "read"]
# A field is listed as Class.word. The others are the strings under which TVM registers things.
Registry: TypeAlias = Literal["field", "function", "option", "operator", "pipeline"]
FORMAT = 1
# Names with an underscore are not listed, unless they are modules. Projects do rely on these.
PRIVATE_PACKAGES = ("_ffi", "_ffi_api")
# A real inventory is about 3 MB.
_LARGEST = 32 << 20


class Entry(NamedTuple):
    """An entry describes one object. Its key, or home, is a module's name or `module:name`."""

    kind: Kind
    # Each public attribute's home, or "" for an object of another package.
    members: Mapping[str, str]
    # Whose members it also has: a class's bases, or a value's class.
    bases: Sequence[str]
    # As in a signature: x, axis= (has a default), *, *args, **more. ~dtype is taken by a wrapper.
    # None where they are not known.
    parameters: Sequence[str] | None
    # It may have members that are not listed.
    open: bool

    def takes(self, keyword: str) -> bool | None:
        """Whether the object takes the keyword, or None where its signature cannot tell."""
        if self.parameters is None:
            return None
        if any(word in (keyword, keyword + "=", "~" + keyword) for word in self.parameters):
            return True
        return None if any(word.startswith("**") for word in self.parameters) else False

    @property
    def parameter_names(self) -> list[str]:
        return [word.rstrip("=") for word in self.parameters or () if word[0] != "~"]

    @property
    def signature(self) -> str | None:
        words = self.parameters
        return None if words is None else ", ".join(word for word in words if word[0] != "~")


class Lookup(NamedTuple):
    """`present` is None where the inventory cannot know. `depth` counts the parts that were found."""

    present: bool | None
    depth: int
    home: str = ""


@dataclass(frozen=True, eq=False)
class Inventory:
    id: str
    method: Method
    origin: str
    entries: Mapping[str, Entry]
    # The digest of an imported build's Python files, by which a copy of it is recognised.
    sources: str | None = None
    # For each name, how many of the release's own tutorials and test files use it or a name inside it.
    uses: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # What only a running build shows beside its names. It is empty where none was ever asked.
    registered: Mapping[Registry, Sequence[str]] = field(default_factory=dict)
    _lookups: dict[str, Lookup] = field(default_factory=dict, init=False, repr=False)

    def has(self, name: str) -> bool | None:
        """Whether a dotted name can be imported or reached. None where the inventory cannot know."""
        return self.lookup(name).present

    def entry(self, name: str) -> Entry | None:
        return self.entries.get(self.lookup(name).home)

    def lookup(self, name: str) -> Lookup:
        if name not in self._lookups:
            root, *rest = name.split(".")
            found = self._walk(root, rest, 1) if root in self.entries else Lookup(False, 0)
            self._lookups[name] = found
        return self._lookups[name]

    def members(self, home: str) -> dict[str, str]:
        """Returns an object's members, with those that it inherits and a package's submodules."""
        found = dict(self._submodules.get(home, {}))
        for entry in reversed(list(self._lineage(home))):
            found.update(entry.members)
        return found

    def _walk(self, home: str, parts: list[str], depth: int) -> Lookup:
        if not parts:
            return Lookup(True, depth, home)
        if home not in self.entries:
            return Lookup(None, depth)
        lineage = list(self._lineage(home))
        part = parts[0]
        # A function often hides the module that defines it, which an import still reaches.
        routes = [entry.members[part] for entry in lineage if part in entry.members][:1]
        if part in self._submodules.get(home, ()) and routes != [f"{home}.{part}"]:
            routes.append(f"{home}.{part}")
        if not routes:
            unlisted = part.startswith("_") and not (lineage[0].kind == "module" and part in PRIVATE_PACKAGES)
            return Lookup(None if unlisted or any(entry.open for entry in lineage) else False, depth)
        found = (self._walk(route, parts[1:], depth + 1) for route in routes)
        return max(found, key=lambda way: (way.present is True, way.present is None, way.depth))

    def _lineage(self, home: str) -> Iterator[Entry]:
        return (self.entries[one] for one in self.ancestry(home))

    def ancestry(self, home: str) -> Iterator[str]:
        """Yields an object's home, and those of all whose members it has."""
        waiting, seen = [home], set()
        while waiting:
            if (home := waiting.pop(0)) not in seen and home in self.entries:
                seen.add(home)
                yield home
                waiting += self.entries[home].bases

    @cached_property
    def _submodules(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for home in self.entries:
            if ":" not in home:
                package, _, name = home.rpartition(".")
                found.setdefault(package, {})[name] = home
        return found


def pack(names: Inventory, base: Inventory | None = None, level: int = 19) -> bytes:
    """Equal inventories give equal bytes. With `base`, only the entries that differ from it are kept."""
    before = base.entries if base else {}
    changed: dict[str, Entry | None] = {home: None for home in before if home not in names.entries}
    changed |= {home: entry for home, entry in names.entries.items() if before.get(home) != entry}
    content = {
        **{key: getattr(names, key) for key in ("id", "method", "origin", "sources", "uses")},
        "format": FORMAT,
        "base": base and base.id,
        "entries": changed,
        **({"registered": names.registered} if names.registered else {}),
    }
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return zstandard.ZstdCompressor(level=level, write_checksum=True).compress(text.encode())


def unpack(data: bytes, base: Inventory | None = None) -> Inventory:
    """Raises ValueError for bytes that `pack` did not make with this base."""
    try:
        content = json.loads(zstandard.ZstdDecompressor().stream_reader(data).read(_LARGEST))
        if (content["format"], content["base"]) != (FORMAT, base and base.id):
            raise ValueError("it has another format")
        entries = dict(base.entries) if base else {}
        for home, entry in content["entries"].items():
            if entry is None:
                del entries[home]
            else:
                entries[home] = Entry(*entry)
        described = {key: content[key] for key in ("id", "method", "origin", "sources", "uses")}
        return Inventory(entries=entries, registered=content.get("registered", {}), **described)
    except (zstandard.ZstdError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"it is damaged ({error})") from None
