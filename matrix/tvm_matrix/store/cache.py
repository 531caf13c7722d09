"""A cache of typed entries by content key. A damaged entry is a miss, and a failed write is no loss."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import zstandard
from pydantic import TypeAdapter

from tvm_matrix.files import cache_folder, replacing

T = TypeVar("T")
log = logging.getLogger(__name__)
# Making an adapter takes far longer than reading an entry.
_adapter_for: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Cache(Generic[T]):
    def __init__(self, name: str, entry_type: type[T]) -> None:
        self._folder = cache_folder() / name
        self._adapter: TypeAdapter[T] = _adapter_for(entry_type)
        self._warned = False

    def get(self, key: str) -> T | None:
        try:
            reader = zstandard.ZstdDecompressor().decompressobj()
            data = reader.decompress(self._path(key).read_bytes())
            return self._adapter.validate_json(data) if reader.eof else None
        except (OSError, ValueError, zstandard.ZstdError):
            return None

    def put(self, key: str, entry: T) -> None:
        data = self._adapter.dump_json(entry, exclude_defaults=True)
        try:
            with replacing(self._path(key)) as stream:
                stream.write(zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data))
        except OSError as error:
            if not self._warned:
                self._warned = True
                log.warning("Cannot write to the cache in %s: %s. Carrying on.", self._folder, error.strerror)

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / key
