"""Prints how well the message grade agrees with the model-labelled captures."""

from __future__ import annotations

import csv
import lzma
import random
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import StatisticsError, correlation, mean
from typing import NamedTuple

from tvm_matrix.judge.messages import assess
from tvm_matrix.judge.messages.parsing import Entry, parse_captures
from tvm_matrix.model import Facts

DATA = Path(__file__).parent.parent / "tests" / "judge" / "messages"
RESAMPLES = 1000


class Labelled(NamedTuple):
    entry: Entry
    program: str
    split: str
    label: int


def load() -> list[Labelled]:
    text = lzma.decompress((DATA / "captures.jsonl.xz").read_bytes()).decode()
    entries = {entry.id: entry for entry in parse_captures(text)}
    with (DATA / "labels.csv").open(encoding="utf-8", newline="") as stream:
        return [
            Labelled(entries[row["id"]], row["id"].partition("@")[0], row["split"], int(row["grade"]))
            for row in csv.DictReader(stream)
        ]


def spearman(pairs: list[tuple[int, int]]) -> float:
    """Zero where one side is constant, since it then ranks nothing."""
    try:
        return correlation(_ranks([a for a, _ in pairs]), _ranks([b for _, b in pairs]))
    except StatisticsError:
        return 0.0


def _ranks(values: list[int]) -> list[float]:
    counts = Counter(values)
    rank = {v: sum(n for other, n in counts.items() if other < v) + (counts[v] + 1) / 2 for v in counts}
    return [rank[value] for value in values]


def graded(items: list[Labelled], *, with_facts: bool = True) -> list[tuple[int, int]]:
    """Each label, with the grade."""
    return [(i.label, assess(i.entry.capture, i.entry.facts if with_facts else Facts()).grade) for i in items]


def interval(items: list[Labelled]) -> tuple[float, float]:
    """A 95% bootstrap interval. It resamples programs, because one program's captures are alike."""
    by_program = defaultdict(list)
    for item, pair in zip(items, graded(items), strict=True):
        by_program[item.program].append(pair)
    groups, rng = list(by_program.values()), random.Random(0)
    samples = (rng.choices(groups, k=len(groups)) for _ in range(RESAMPLES))
    scores = sorted(spearman([pair for group in sample for pair in group]) for sample in samples)
    return scores[RESAMPLES // 40], scores[-RESAMPLES // 40]


def _row(name: str, pairs: list[tuple[int, int]]) -> str:
    errors = [abs(label - grade) for label, grade in pairs]
    return (
        f"  {name:<18} Spearman {spearman(pairs):.2f}  exact {mean(e == 0 for e in errors):4.0%}"
        f"  within one {mean(e <= 1 for e in errors):4.0%}  mean error {mean(errors):.2f}"
    )


def main() -> None:
    everything = load()
    for split in ("tuning", "held-out"):
        items = [item for item in everything if item.split == split]
        labels = Counter(item.label for item in items)
        commonest = labels.most_common(1)[0][0]
        print(f"{split}: {len(items)} captures of {len({item.program for item in items})} programs")
        print("  labels 0 to 4:    ", *(labels[grade] for grade in range(5)))
        print(_row("with facts", graded(items)), "  interval {:.2f} to {:.2f}".format(*interval(items)))
        print(_row("without facts", graded(items, with_facts=False)))
        print(_row(f"always {commonest}", [(item.label, commonest) for item in items]))
    start = time.process_time()
    graded(everything)
    print(f"{(time.process_time() - start) / len(everything) * 1000:.2f} ms of CPU per capture")


if __name__ == "__main__":
    main()
