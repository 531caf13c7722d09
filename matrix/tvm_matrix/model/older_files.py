"""This module fills in fields for files from before those fields existed, which said it in words.

Each function takes the fields that were read so far. The words are fixed: they are in users' files.
"""

import re
from typing import Any

from tvm_matrix.model.reasons import Reason, ReasonCode

_NUMBER = r"(\d+(?:\.\d+)?(?:e[+-]\d{1,3})?)"
_Words = dict[str, list[tuple[ReasonCode, str]]]
_BY_ENDING: _Words = {
    "timeout": [("time-limit", f"^{_NUMBER} s")],
    "memory": [("memory-limit", f"^{_NUMBER} MiB")],
    "absent": [("old-package", "[Tt]his build's")],
}
_BY_OUTCOME: _Words = {
    "timeout": [("time-limit", f"^Not finished after {_NUMBER} s")],
    "crash": [("memory-limit", f"^Killed at the memory limit of {_NUMBER} MiB")],
    "n/a": [("missing-name", "^This release lacks what the case uses"), ("old-package", "[Tt]his build's")],
    "not-run": [("lost-shard", "^Its shard's results are missing"), ("no-oracle", ", but was not judged\\.")],
}


def reason_of_observation(fields: dict[str, Any]) -> Reason | None:
    return _reason(_BY_ENDING.get(fields["ending"], []), fields["detail"])


def reason_of_cell(fields: dict[str, Any]) -> Reason | None:
    return _reason(_BY_OUTCOME.get(fields["outcome"], []), fields["message"])


def aspect_of_mismatch(fields: dict[str, Any]) -> str:
    return re.split("[ :]", fields["summary"])[0]


def _reason(words: list[tuple[ReasonCode, str]], text: str) -> Reason | None:
    for code, pattern in words:
        if found := re.search(pattern, text):
            return Reason(code=code, limit=float(found[1]) if found.groups() else None)
    return None
