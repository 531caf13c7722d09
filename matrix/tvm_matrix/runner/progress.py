"""What a run tells whoever is watching. This base class stays silent."""

from tvm_matrix.model import CellKey


class Progress:
    def say(self, text: str) -> None: ...

    def doing(self, work: str) -> None:
        """What the command is busy with, for a reader who has waited long."""

    def at(self, build: str, step: str | None) -> None:
        """What the calling thread does on a build from now on. None: nothing any more."""

    def expect(self, cells: int) -> None: ...

    def finished(self, key: CellKey, ran: bool) -> None:
        """`ran` is false for a cell that came from the cache, or needed no run."""
