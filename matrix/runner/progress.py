"""What a run tells whoever is watching. This base class stays silent."""

from matrix.model import CellKey


class Progress:
    def say(self, text: str) -> None: ...

    def expect(self, cells: int) -> None: ...

    def finished(self, key: CellKey, ran: bool) -> None:
        """`ran` is false for a cell that came from the cache, or needed no run."""
