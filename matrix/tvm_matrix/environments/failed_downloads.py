"""Remembers failed downloads for a while, so that a rerun does not wait for them again."""

import contextlib
import time
from collections.abc import Iterator

from tvm_matrix.errors import Broken
from tvm_matrix.files import digest
from tvm_matrix.store.cache import Cache


@contextlib.contextmanager
def not_again_for(minutes: int, *attempt: object) -> Iterator[None]:
    """Raises the Broken that this attempt last met, if that is recent."""
    setbacks, key = Cache("setbacks", tuple[float, str]), digest(*attempt)
    last = setbacks.get(key)
    if last and 0 <= time.time() - last[0] < minutes * 60:
        raise Broken(last[1])
    try:
        yield
    except Broken as error:
        setbacks.put(key, (time.time(), str(error)))
        raise
