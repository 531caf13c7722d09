"""Makes the databases that the package carries from the published archive.

Run `python -m tvm_matrix.output.published` after adding to the archive, or after a change to the rules that
changes a published verdict. A test fails until you do.
"""

import sqlite3
from pathlib import Path

import zstandard

from tvm_matrix.files import replacing
from tvm_matrix.model import Entry, as_json
from tvm_matrix.render.site.previews import previews_of
from tvm_matrix.results.matrix import without_tensors
from tvm_matrix.results.opening import open_matrix
from tvm_matrix.results.published import LOGS_FILE, PUBLISHED, VERDICTS_FILE
from tvm_matrix.store.observations import Observations

_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(
    17, window_log=27, enable_ldm=True, write_checksum=True
)


def shown_of(entry: Entry) -> bytes | None:
    """What a page shows of the entry's observation, as JSON."""
    seen = entry.observation
    return as_json(without_tensors(seen.model_copy(update={"previews": previews_of(seen)}))) if seen else None


def main() -> None:
    archive, logs = open_matrix(PUBLISHED), Observations()
    for row in archive.rows():
        # A case with no expectation makes its verdicts final.
        logs.add_case(row.case.model_copy(update={"listing": {}}), None)
        for column, entry in row.entries.items():
            logs.add_cell(row.case.id, column, Entry(None, shown_of(entry)))
    _write(VERDICTS_FILE, archive.verdicts.connection)
    _write(LOGS_FILE, logs.connection)


def _write(file: Path, connection: sqlite3.Connection) -> None:
    connection.commit()
    with replacing(file) as stream:
        stream.write(
            zstandard.ZstdCompressor(compression_params=_COMPRESSION).compress(connection.serialize())
        )
    print(f"{file.name}: {file.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
