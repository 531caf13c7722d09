"""Answers the host's question about this installation's Python names."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path

from . import names, registries, sandbox
from .child import Child
from .protocol import Limits, Reply

_LIMITS: Limits = {"seconds": 180, "memory_bytes": 8 << 30}


def answer(with_entries: bool, scratch: str, network: str, private: tuple[int, int]) -> Reply:
    """Importing all of TVM changes a process, so a child does it, confined as a cell is."""
    if not with_entries:
        return {"listing": {"sources": names.sources_digest(), "entries": {}, "registered": {}}}
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        path = Path(folder, "names.json")

        def work() -> None:
            sandbox.confine_cell(os.path.join(folder, "home"), network == "seccomp")
            listing = {"sources": names.sources_digest(), "entries": names.entries()}
            # Modules register things as they are imported, so this comes second.
            path.write_text(json.dumps({**listing, "registered": registries.registered()}))

        child = Child(work, private)
        try:
            ending = child.watch(_LIMITS)
        finally:
            output = child.end()
        if ending != {"ending": "exit", "exit_code": 0} or not path.exists():
            how = " ".join(map(str, (ending or {}).values()))
            return {"failure": f"Importing its modules ended with: {how}. {output['stderr'][-400:]}".strip()}
        return {"listing": json.loads(path.read_text())}
