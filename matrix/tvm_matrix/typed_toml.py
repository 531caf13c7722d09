"""This module reads users' TOML files. An error names the file, the key and the nearest choice."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from tvm_matrix.errors import BadInput, suggest

MAX_TEXT_BYTES = 16 * 2**20


class Table(BaseModel):
    """A TOML table. Keys and fixed choices ignore letter case, and an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        matched = {}
        for written, value in data.items():
            key = written.lower().replace("-", "_")
            if key not in cls.model_fields:
                raise _problem(f"unknown key '{written}'. {suggest(written, cls.model_fields)}")
            if key in matched:
                raise _problem(f"'{written}' is given twice")
            choices = list(_choices(cls.model_fields[key].annotation))
            matched[key] = _match_choice(key, value, choices) if choices else value
        return matched


def _problem(text: str) -> PydanticCustomError:
    return PydanticCustomError("table", "{text}", {"text": text})


def _choices(annotation: Any) -> Iterator[str]:
    if get_origin(annotation) is Literal:
        yield from (choice for choice in get_args(annotation) if isinstance(choice, str))
    elif get_origin(annotation) is not dict:
        for inner in get_args(annotation):
            yield from _choices(inner)


def _match_choice(key: str, value: Any, choices: list[str]) -> Any:
    if isinstance(value, list):
        return [_match_choice(key, item, choices) for item in value]
    if not isinstance(value, str):
        return value
    if value.strip().lower() not in choices:
        raise _problem(f"{key} cannot be '{value}'. {suggest(value, choices)}")
    return value.strip().lower()


def read_text(path: Path) -> str:
    """Reads a UTF-8 file, with or without a byte-order mark, with plain line ends."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise BadInput(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MiB for a text file")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


T = TypeVar("T", bound=Table)


def read_table(path: Path, table: type[T]) -> T:
    text = read_text(path)
    try:
        return table.model_validate(tomllib.loads(text))
    except ValidationError as error:
        raise BadInput(f"{path}: " + "; ".join(map(_describe, error.errors()[:5]))) from error
    except ValueError as error:
        raise BadInput(f"{path}: not valid TOML: {error}{_faulty_line(text, str(error))}") from error
    except RecursionError as error:
        raise BadInput(f"{path}: nested too deeply") from error


def _faulty_line(text: str, error: str) -> str:
    """Quotes the line as Python would, which shows what cannot be seen, such as a no-break space."""
    place = re.search(r"\(at line (\d+),", error)
    return f": {text.split(chr(10))[int(place[1]) - 1][:200]!r}" if place else ""


def _describe(error: ErrorDetails) -> str:
    place = ".".join(map(str, error["loc"]))
    text = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        return f"the key '{place}' is required"
    if error["type"] == "string_type" and isinstance(error["input"], float):
        text = 'put it in quotes, as in "0.20": TOML reads an unquoted 0.20 as the number 0.2'
    elif error["type"] == "tuple_type":
        text = "should be a list, in square brackets"
    elif error["type"] in ("model_type", "dict_type"):
        text = "should be a table, such as { key = value }"
    return f"{place}: {text}" if place else text
