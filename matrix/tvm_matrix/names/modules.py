"""This module follows a project's imports of its own modules, to see which names of TVM's they hand on."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tvm_matrix.names.documents import Document, read_document
from tvm_matrix.names.scopes import Bound, Handed, ProjectModule, Scope
from tvm_matrix.names.uses import FindModule, top_level_scope


class Modules:
    """Each module is read once, so a file that `--fix` has rewritten still counts as it was."""

    def __init__(self, files: Sequence[Path]) -> None:
        # Python's path may have the folder above any package of the project, as it has `src`.
        packages = {file.absolute().parent for file in files if file.name == "__init__.py"}
        self._roots = sorted({one.parent for one in packages} - packages)
        self._modules: dict[Path, _Module | None] = {}
        # The modules that the import in progress has read, in the order in which they were finished.
        self.loading: list[tuple[_Module, Document]] | None = None
        self.has_cycle = False

    def finder_for(self, file: Path) -> FindModule:
        return partial(self._find, Path(os.path.abspath(file)).parent)

    def taken_from(self, file: Path) -> set[str]:
        """Returns the variables of a file that the files which were scanned import from it, or `*`."""
        path = Path(os.path.abspath(file))
        module = self._modules.get(path.parent if path.stem == "__init__" else path.with_suffix(""))
        return module.asked if module else set()

    def at(self, path: Path) -> _Module | None:
        """Returns the module whose path, without `.py`, is given. A folder is a package."""
        if path not in self._modules:
            files = (path / "__init__.py", Path(f"{path}.py"))
            file = next(filter(os.path.isfile, files), None)
            self._modules[path] = _Module(self, path, file) if file or os.path.isdir(path) else None
        return self._modules[path]

    def _find(self, folder: Path, name: str, level: int) -> ProjectModule | None:
        above = [folder, *folder.parents]
        parts = name.split(".") if name else []
        if level:
            return self.at(above[min(level, len(above)) - 1].joinpath(*parts))
        # A folder with no `__init__.py` loses to an installed package, so it must hold Python to count.
        found = (self.at(root.joinpath(*parts)) for root in (*above, *self._roots))
        return next((module for module in found if module and module.is_code), None)


class _Module:
    def __init__(self, modules: Modules, path: Path, file: Path | None) -> None:
        self._modules, self._path, self._file = modules, path, file
        self._scope: Scope | None = None
        self._is_loading = False
        self.asked: set[str] = set()

    @property
    def is_code(self) -> bool:
        return self._file is not None or any(self._path.glob("*.py"))

    def member(self, word: str) -> Bound | ProjectModule | None:
        self.asked.add(word)
        found = self._variables().get(word)
        if isinstance(found, Handed):
            return found.module
        return found if isinstance(found, Bound) else self._modules.at(self._path / word)

    def words(self) -> list[str]:
        self.asked.add("*")
        variables = self._variables().items()
        return [word for word, one in variables if isinstance(one, Bound | Handed) and word[0] != "_"]

    def _variables(self) -> Scope:
        modules = self._modules
        if self._scope is not None or self._file is None:
            modules.has_cycle |= self._is_loading
            return self._scope or {}
        is_first = modules.loading is None
        loading = [] if modules.loading is None else modules.loading
        modules.loading, self._scope, self._is_loading = loading, {}, True
        try:
            self._follow(document := read_document(self._file))
            loading.append((self, document))
            # Modules that import one another saw each other half read, so they are followed once more.
            for module, document in list(loading) if is_first and modules.has_cycle else ():
                module._follow(document)
        finally:
            self._is_loading = False
            if is_first:
                modules.loading, modules.has_cycle = None, False
        return self._scope

    def _follow(self, document: Document) -> None:
        assert self._file
        scope = top_level_scope(document.cells, self._modules.finder_for(self._file))
        self._scope = {word: one for word, one in scope.items() if isinstance(one, Bound | Handed)}
