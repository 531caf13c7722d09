"""A hunt's folder holds its findings, and how far each of its searches has come."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Finding, Searches

FINDINGS_FILE, SEARCHES_FILE = "findings.json", "hunt.json"
FINDINGS = TypeAdapter(list[Finding])
T = TypeVar("T")


def is_hunt_folder(folder: Path) -> bool:
    return (folder / FINDINGS_FILE).exists() and (folder / SEARCHES_FILE).exists()


def read_findings(folder: Path) -> list[Finding]:
    return _read(folder / FINDINGS_FILE, FINDINGS, [])


def read_searches(folder: Path) -> Searches:
    return _read(folder / SEARCHES_FILE, TypeAdapter(Searches), Searches(format=1))


def _read(file: Path, adapter: TypeAdapter[T], absent: T) -> T:
    if not file.exists():
        return absent
    try:
        return adapter.validate_json(file.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text"
    raise BadInput(f"{file} is not as a hunt writes it: {cause}. Mend it, or give another folder.")
