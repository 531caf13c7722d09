"""The simulator replaces CUDA's driver and runtime, and executes PTX on the CPU. See docs/simulator.md."""

from .build import FILE_NAMES, PACKAGED, Unavailable, build_cached, digest

__all__ = ["Unavailable", "digest", "libraries"]


def libraries() -> dict[str, bytes]:
    """Returns the shared libraries by file name. A wheel carries them, and a checkout compiles them once."""
    folder = PACKAGED / digest()
    if not folder.is_dir():
        folder = build_cached()
    return {name: (folder / name).read_bytes() for name in FILE_NAMES}
