"""Titles each cause of failure by what tells it from the others."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from tvm_matrix.model import CaseInfo
from tvm_matrix.render.site.table import Look, Table

CAUSES_FILE = "causes.json"
_NAMED_OPERATORS = 3
# A shared opening of more words than this would fill a row's head.
_OPENING_WORDS = 3


class Title(NamedTuple):
    # The operators at fault, where the cases show them.
    subject: str
    text: str
    # A cause in a grid also has its simplest case, and a sentence on what triggers it.
    simplest: str = ""
    trigger: str = ""


def cause_titles(table: Table) -> dict[str, Title]:
    # Each cause has one cell of each row that fails that way.
    failures: defaultdict[str, dict[int, Look]] = defaultdict(dict)
    for row, looks in enumerate(table.rows):
        for look in looks:
            if look and look.cause:
                failures[look.cause][row] = look
    by_subject: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for cause, cells in failures.items():
        [(message, _)] = Counter(map(_gist, cells.values())).most_common(1)
        grid = table.grid_causes.get(cause)
        subject = _named(grid.operators) if grid else _subject(message, [table.cases[row] for row in cells])
        for name in re.findall(r"\w+", subject):
            message = message.removeprefix(f"Converting {name}: ")
        by_subject[subject][cause] = message or cause
    titles = {}
    for subject, texts in by_subject.items():
        brief, alike = _without_shared_openings(texts.values()), Counter(texts.values())
        for cause, text in texts.items():
            example = table.cases[min(failures[cause])].id.rpartition("/")[2]
            if grid := table.grid_causes.get(cause):
                trigger = f"With {_named(grid.triggers, '; ')}." if grid.triggers else ""
                titles[cause] = Title(subject, brief[text], grid.simplest.case, trigger)
            elif alike[text] > 1:
                titles[cause] = Title(f"{subject} in {example}" if subject else example, brief[text])
            else:
                titles[cause] = Title(subject, brief[text])
    # One case may fail in the same words at two places in TVM.
    repeats = Counter(titles.values())
    return {
        cause: title._replace(subject=f"{title.subject} ({cause})") if repeats[title] > 1 else title
        for cause, title in titles.items()
    }


def _gist(cell: Look) -> str:
    """Drops a wrong result's figures, which would not describe the other cases of its cause."""
    return cell.message.partition(":")[0] if cell.has_mismatch else cell.message


def _subject(message: str, cases: Sequence[CaseInfo]) -> str:
    sole = Counter(name for case in cases if (name := case.sole_operator))
    if not sole:
        words = set(re.findall(r"\w+", message))
        return ", ".join(
            sorted(words.intersection(*(case.onnx_operators for case in cases)))[:_NAMED_OPERATORS]
        )
    return _named(sole)


def _named(counts: Counter[str], separator: str = ", ") -> str:
    names = separator.join(name for name, _ in counts.most_common(_NAMED_OPERATORS))
    return names + (f" and {len(counts) - _NAMED_OPERATORS} more" if len(counts) > _NAMED_OPERATORS else "")


def causes_json(table: Table) -> str:
    """Lists the causes of the failures in grids for scripts, the one with the most cells first."""
    ranked = sorted(table.grid_causes.items(), key=lambda pair: (-pair[1].cases.total(), pair[0]))
    entries = [
        {
            "cause": key,
            "outcome": cause.simplest.outcome,
            "aspect": cause.simplest.mismatch.aspect if cause.simplest.mismatch else None,
            "message": cause.simplest.message,
            "caveat": cause.simplest.caveat,
            "simplest": cause.simplest.key._asdict(),
            "triggers": [name for name, _ in cause.triggers.most_common()],
            "operators": [name for name, _ in cause.operators.most_common()],
            "columns": [
                column._asdict() | {"cases": cases} for column, cases in reversed(cause.cases.items())
            ],
        }
        for key, cause in ranked
    ]
    return json.dumps(entries, indent=1, ensure_ascii=False) + "\n"


def _without_shared_openings(texts: Iterable[str]) -> dict[str, str]:
    ordered = sorted(set(texts))
    brief = {}
    for place, text in enumerate(ordered):
        words = text.split(" ")
        neighbours = ordered[max(0, place - 1) : place] + ordered[place + 1 : place + 2]
        shared = max((_shared_words(words, other.split(" ")) for other in neighbours), default=0)
        cut = _OPENING_WORDS + 2 < shared < len(words)
        brief[text] = " ".join([*words[:_OPENING_WORDS], "…", *words[shared - 1 :]]) if cut else text
    return brief


def _shared_words(first: Sequence[str], second: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
