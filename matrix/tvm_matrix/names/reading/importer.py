"""This module follows TVM's imports in Python's order, since `import *` takes what exists by then."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.names.inventory import Entry
from tvm_matrix.names.reading.body import Body
from tvm_matrix.names.reading.native import Native, cython_outline
from tvm_matrix.names.reading.objects import Thing, entries_of
from tvm_matrix.names.syntax import parse

# From 0.24, tvm.script finds each dialect's modules in a registry, and these names on first use.
_DIALECT_PLACES = {"tvm.script": "", "tvm.script.parser": ".parser", "tvm.script.ir_builder": ".builder"}
_LAZY_SCRIPT_NAMES = {
    "ir": ("tvm.script.parser.ir", None),
    "ir_module": ("tvm.script.parser.ir", "ir_module"),
    "parse": ("tvm.script.parser._core", "parse"),
    "from_source": ("tvm.script.parser._core", "parse"),
}


def read_entries(source: Path, ffi: Path | None = None) -> dict[str, Entry]:
    """`source` is a checkout of TVM, and `ffi` the folder of the tvm_ffi package that goes with it."""
    packages = {"tvm": source / "python" / "tvm"}
    ffi = ffi or source / "3rdparty" / "tvm-ffi" / "python" / "tvm_ffi"
    if not (packages["tvm"] / "__init__.py").is_file():
        raise BadInput(f"{source} is not a checkout of TVM: it has no python/tvm/__init__.py.")
    if (ffi / "__init__.py").is_file():
        packages["tvm_ffi"] = ffi
    return Importer(packages, Native(source)).read_all()


class Importer:
    def __init__(self, packages: Mapping[str, Path], native: Native) -> None:
        self.native = native
        self.dialects: dict[str, str] = {}
        self._packages = packages
        self._paths = {
            name: path for package, root in packages.items() for name, path in _modules(root, package)
        }
        self._modules: dict[str, Thing] = {}

    def read_all(self) -> dict[str, Entry]:
        for name in self._paths:
            self.load(name)
        for place in _DIALECT_PLACES if self.dialects else ():
            module = self._modules[place]
            lazy = [*self.dialects, *(_LAZY_SCRIPT_NAMES if place == "tvm.script" else ())]
            module.members |= {name: found for name in lazy if (found := self.attribute(module, name))}
            module.open = False
        return entries_of([module for _, module in sorted(self._modules.items())])

    def load(self, name: str) -> Thing | None:
        """Returns the module, or None if it belongs to another package or does not exist."""
        name = self._redirected(name)
        package, _, last = name.rpartition(".")
        if name in self._modules or name.partition(".")[0] not in self._packages:
            return self._modules.get(name)
        parent = self.load(package) if package else None
        if name in self._modules:
            return self._modules[name]
        if name not in self._paths and last != "core":
            return None
        module = self._modules[name] = Thing("module", name)
        self._read(module)
        if parent:
            parent.members[last] = module
        return module

    def attribute(self, thing: Thing, name: str) -> Thing | None:
        if thing.kind != "module" or name in thing.members:
            return thing.find(name)
        if thing.home == "tvm.script" and self.dialects and name in _LAZY_SCRIPT_NAMES:
            place, member = _LAZY_SCRIPT_NAMES[name]
            module = self.load(place)
            return module.find(member) if module and member else module
        full = self._redirected(f"{thing.home}.{name}")
        compiled = full in ("tvm.ffi.core", "tvm._ffi._cy3.core")
        return self.load(full) if full in self._paths or compiled else None

    def _redirected(self, name: str) -> str:
        for place, suffix in _DIALECT_PLACES.items():
            dialect, dot, rest = name.removeprefix(place + ".").partition(".")
            if dialect in self.dialects:
                return self.dialects[dialect] + suffix + dot + rest
        return name

    def _read(self, module: Thing) -> None:
        path = self._paths.get(module.home)
        is_package = bool(path and path.stem == "__init__")
        body = Body(self, module, module.home if is_package else module.home.rpartition(".")[0])
        if path is None:
            body.run(ast.parse(cython_outline(self._packages["tvm"])).body)
            module.open = True
        elif path.is_file():
            body.run(_parse(path))
            # Up to 0.10, TVMScript's words exist only for its parser, and in a stub for editors.
            if is_package and module.home == "tvm.script.tir" and path.with_suffix(".pyi").is_file():
                stub = Thing("module", module.home)
                Body(self, stub, module.home).run(_parse(path.with_suffix(".pyi")))
                for name in stub.members.keys() - module.members.keys():
                    module.members[name] = Thing("function", f"{module.home}:{name}", open=True)


def _parse(path: Path) -> list[ast.stmt]:
    try:
        return parse(path.read_bytes()).body
    except (SyntaxError, OSError) as error:
        raise BadInput(f"Cannot read {path}: {error}") from None


def _modules(folder: Path, package: str) -> Iterator[tuple[str, Path]]:
    yield package, folder / "__init__.py"
    for path in sorted(folder.iterdir()):
        if not path.stem.isidentifier() or path.stem.startswith("__"):
            continue
        if path.suffix == ".py" or (
            path.suffix == ".pyi" and not path.with_suffix(".py").exists() and path.stem == "core"
        ):
            yield f"{package}.{path.stem}", path
        elif path.is_dir() and any(path.glob("*.py")):
            yield from _modules(path, f"{package}.{path.name}")
