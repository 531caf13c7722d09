"""Packs the data that the page reads on demand. `unpack` in scripts/parts.js reads it."""

import base64
import zlib
from collections.abc import Callable

from pydantic_core import to_json

from tvm_matrix.files import digest

PARTS_FOLDER = "site-data"


def packed(data: object) -> str:
    """Returns the data as base64 of deflated JSON."""
    return base64.b64encode(zlib.compress(to_json(data, inf_nan_mode="null"), level=1)).decode()


def write_part(write_file: Callable[[str, str], object], name: str, text: str) -> str:
    """Writes packed data as a script, since a page on disk may load nothing else, and returns its path."""
    # The digest keeps a page from showing another run's data, as a browser's cache might give it.
    path = f"{PARTS_FOLDER}/{name}.{digest(text)}.js"
    write_file(path, f'document.currentScript.packed = "{text}";\n')
    return path
