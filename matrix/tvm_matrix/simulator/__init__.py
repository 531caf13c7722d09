"""Stand-ins for CUDA's driver and runtime libraries, which execute PTX on the CPU. See docs/simulator.md."""

from dataclasses import dataclass

from .build import FILE_NAMES, PACKAGED, Unavailable, build_cached, digest

__all__ = ["Libraries", "Unavailable", "digest", "libraries"]


@dataclass(frozen=True)
class Libraries:
    """Shared libraries for x86-64 Linux, by file name. They belong together in one folder."""

    files: dict[str, bytes]
    digest: str


def libraries() -> Libraries:
    """The libraries of the sources as they stand. A wheel carries them, and a checkout compiles them once."""
    folder = PACKAGED / digest()
    if not folder.is_dir():
        folder = build_cached()
    return Libraries({name: (folder / name).read_bytes() for name in FILE_NAMES}, digest())
