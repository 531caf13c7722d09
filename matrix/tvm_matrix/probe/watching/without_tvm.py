"""An object that accepts anything takes TVM's place, so that a script gets as far as its model."""

from __future__ import annotations

import builtins
import contextlib
from typing import Any, Iterator

import numpy as np

from .ledger import Ledger
from .patching import surround, unnoticed
from .torch_hooks import Captures
from .tvm_hooks import note_import


@contextlib.contextmanager
def instead_of_tvm(ledger: Ledger, captures: Captures | None) -> Iterator[None]:
    named: dict[str, Any] = {}

    class Anything:
        def __init__(self, name: str) -> None:
            self._name = name

        def __getattr__(self, name: str) -> Any:
            if name.startswith("__") and name not in ("__version__", "__file__"):
                raise AttributeError(name)
            return "0" if name.startswith("__") else Anything(name)

        def __getitem__(self, key: object) -> Anything:
            return Anything(str(key))

        def __call__(*call: Any, **keywords: Any) -> Any:
            name, arguments = call[0]._name, call[1:]
            if name in ("array", "tensor", "from_dlpack") and arguments:
                return arguments[0]
            if name.startswith("from_"):
                note_import(ledger, captures, name, [*arguments, *keywords.values()])
                named.clear()
            elif name in ("main", "set_input", "run", "evaluate()"):
                with unnoticed():
                    feed(arguments, keywords)
            return Anything(f"{name}()")

        def __iter__(self) -> Iterator[Anything]:
            """Importers and `detach_params` give a module and its weights."""
            return iter((Anything("module"), Anything("params")))

        def __len__(self) -> int:
            return 1

        def __array__(self, *_: object, **__: object) -> Any:
            return np.zeros(())

        def __mro_entries__(self, _: object) -> tuple[type, ...]:
            return ()

        def keys(self) -> tuple[str, ...]:
            return ()

        def __enter__(self) -> Anything:
            return self

        def __exit__(self, *_: object) -> None:
            pass

    def feed(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        named.update(keywords)
        if len(arguments) == 2 and isinstance(arguments[0], str) and arguments[0] != "main":
            named[arguments[0]] = arguments[1]
            arguments = ()
        ledger.feeding([value for value in arguments if not isinstance(value, (str, int))], named)

    real_import = builtins.__import__

    def import_(name: str, *arguments: Any, **keywords: Any) -> Any:
        if name.partition(".")[0] in ("tvm", "tvm_ffi"):
            return Anything("tvm")
        return real_import(name, *arguments, **keywords)

    for check in ("assert_allclose", "assert_array_equal", "assert_equal", "assert_almost_equal"):
        surround(f"numpy.testing:{check}", lambda *_, **__: None)
    builtins.__import__ = import_
    try:
        yield
    finally:
        builtins.__import__ = real_import
