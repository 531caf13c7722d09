"""This module says what a file is, when it is nothing that can be tried."""

import re
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.triage.intake import archives

_BY_NAME = {
    ".pt .pth .pt2 .ckpt .safetensors": "a PyTorch file. Give a script that loads it, or export it to ONNX",
    ".tflite .h5 .keras .mlmodel .caffemodel .ort": "a model of another kind. Give a script that imports it",
    ".npy .npz": "a file of arrays. Give it with --inputs",
    ".pkl .pickle": "a pickle, which only a script can load. Put it beside the script",
    ".7z .rar .xz .bz2 .zst": "an archive that is not zip, tar or gzip. Unpack it first",
}
_NOT_THE_FILE = {
    rb"\s*$": "empty",
    rb"version https://git-lfs": "a Git LFS pointer, and not the file itself. Fetch that with `git lfs pull`",
    rb"(?i)\s*<(!doctype html|html)": "a web page. Download the raw file",
}
_MISNAMED = {
    rb"PK\x03\x04": "a zip archive. Give it a name that ends in .zip",
    rb"\x1f\x8b": "compressed with gzip. Give it a name that ends in .gz",
}


def refuse(path: Path) -> None:
    start = _start(path)
    causes = [what for pattern, what in _NOT_THE_FILE.items() if re.match(pattern, start)]
    if not path.name.lower().endswith(archives.SUFFIXES):
        causes += [what for suffixes, what in _BY_NAME.items() if path.suffix.lower() in suffixes.split()]
        causes += [what for pattern, what in _MISNAMED.items() if re.match(pattern, start)]
    if causes:
        raise BadInput(f"{path}: it is {causes[0]}")


def is_text(path: Path) -> bool:
    """A binary model begins with a field's tag and a small number, and no text has such bytes."""
    return re.search(rb"[\x00-\x08\x10-\x1a]", _start(path)) is None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
