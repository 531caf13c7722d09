"""Prints every figure that the README and docs take from the published results, under where it stands."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import tvm_matrix
from tvm_matrix.judge.speed import against_onnxruntime, has_a_speed
from tvm_matrix.model import FAILURES, Cell, Results
from tvm_matrix.results.published import PUBLISHED

EDITIONS = [(edition, const) for edition in ("1.12", "1.24") for const in (False, True)]
WITH_A_BODY = ("Loop", "Scan", "SequenceMap", "FlexAttention", "If")
HISTORIES = [
    "gemm-4x4-tune",
    "sigmoid-size-mismatch",
    "squeeze-empty-then-axis-4",
    "squeeze-0d-constant-axis",
]
HISTORIES += ["shape-cast-symbolic", "min-two-constants"]


class Figures:
    def __init__(self, results: Results) -> None:
        self.builds = {build.id: build for build in results.builds}
        self.upstream = [id for id in self.builds if id == self.builds[id].release]
        self.cases = {case.id: case for case in results.cases}
        self.columns: dict[tuple[str, str, str], dict[str, Cell]] = defaultdict(dict)
        for cell in results.cells:
            if cell.outcome in ("pass", *FAILURES):
                self.columns[cell.build, cell.frontend, cell.target][cell.case] = cell

    def tests(self, build: str, frontend: str, edition: str, const: bool = False) -> dict[str, Cell]:
        cells = self.columns[build, frontend, "cpu"].items()
        start = f"conformance/{edition}/"
        return {id: cell for id, cell in cells if id.startswith(start) and id.endswith("+const") == const}

    def operator(self, cell: Cell) -> str:
        """An expanded test counts for the operator that it defines."""
        original = re.sub(r"(_expanded(_ver\d+)?)?(\+const)?$", "", cell.case)
        names = self.cases.get(original, self.cases[cell.case]).onnx_operators
        return next((name for name in WITH_A_BODY if name in names), None) or "+".join(
            [name for name in names if name != "Constant"] or names or [cell.case]
        )

    def cause(self, cell: Cell) -> str:
        """A wrong result has no message, so its operator stands for its cause."""
        return self.operator(cell) if cell.outcome == "wrong" else cell.signature or cell.message

    def counted(self, cells: Iterable[Cell]) -> str:
        operators = Counter(map(self.operator, cells := list(cells)))
        listed = ", ".join(f"{name} {count}" for name, count in operators.most_common(25))
        causes = set(map(self.cause, cells))
        return f"{len(cells)} tests, {len(causes)} causes, {len(operators)} operators: {listed}"

    def leaving_relay(self) -> None:
        """README.md, first finding; docs/leaving-relay.md"""
        relay, relax = self.tests("0.19", "relay", "1.12"), self.tests(self.upstream[-1], "relax", "1.12")
        both = [(relay[id].outcome == "pass", relax[id]) for id in relay if id in relax]
        lost = [cell for passed, cell in both if passed and cell.outcome != "pass"]
        constant = self.tests(self.upstream[-1], "relax", "1.12", const=True)
        cured = [one for one in lost if getattr(constant.get(one.case + "+const"), "outcome", "") == "pass"]
        print(f"Relay passes {score(relay)}, and Relax {score(relax)}.")
        print("Gained:", self.counted(cell for passed, cell in both if not passed and cell.outcome == "pass"))
        print("Lost:", self.counted(lost))
        print("Lost, silently wrong:", self.counted(cell for cell in lost if cell.outcome == "wrong"))
        print("Lost, cured by constants:", self.counted(cured))
        refused = [cell for cell in lost if cell.outcome != "wrong" and cell not in cured]
        print("Lost, refused and not cured:", self.counted(refused))

    def current_tests(self) -> None:
        """README.md, second finding"""
        before: dict[str, Cell] = {}
        for build in self.upstream[-3:]:
            tests = self.tests(build, "relax", "1.24")
            wrong = [cell for cell in tests.values() if cell.outcome == "wrong"]
            rounding = [cell for cell in wrong if cell.mismatch and cell.mismatch.aspect == "rounding"]
            failing = {self.operator(cell) for cell in tests.values() if cell.outcome != "pass"}
            operators = set(map(self.operator, tests.values()))
            whole = f"{len(operators - failing)} / {len(operators)}"
            print(f"{build} passes {score(tests)}, and all tests of {whole} operators.")
            print("  Wrong by rounding alone:", self.counted(rounding))
            print("  Wrong otherwise:", self.counted(cell for cell in wrong if cell not in rounding))
            for was in ("pass", *FAILURES):
                new = [cell for cell in wrong if cell.case in before and before[cell.case].outcome == was]
                if new and was != "wrong":
                    print(f"  Newly wrong, after {was}:", self.counted(new))
            before = tests

    def simulated(self) -> None:
        """README.md and docs/cuda.md, where they count what fails only on CUDA"""
        for (build, frontend, target), cells in list(self.columns.items()):
            if target == "cuda-sim":
                host = self.columns[build, frontend, "cpu"]
                passing = [cell for id, cell in cells.items() if id in host and host[id].outcome == "pass"]
                print(
                    f"{build} {frontend}: {len(passing)} cells pass on the CPU and have a simulated verdict."
                )
                if older := [cell for cell in passing if self.cases[cell.case].edition == "1.12"]:
                    print(
                        f"  1.12 edition: {sum(one.outcome != 'pass' for one in older)} of {len(older)} fail"
                    )
                for outcome in FAILURES:
                    if failing := [cell for cell in passing if cell.outcome == outcome]:
                        print(f"  {outcome}:", self.counted(failing))

    def scores(self) -> None:
        """docs/suites.md, Conformance"""
        for frontend in ("relay", "relax"):
            for build in self.builds:
                parts = [self.tests(build, frontend, *edition) for edition in EDITIONS]
                if any(parts):
                    name = f"`{build}`" if build in self.upstream else f"`{build}`*"
                    print("|", " | ".join([name, frontend.title(), *map(score, parts)]), "|")
        cells = (cell for column in self.columns.values() for cell in column.values() if cell.target == "cpu")
        excused = Counter(
            (one.build, one.frontend) for one in cells if one.caveat and self.cases[one.case].edition
        )
        print("Cells with a caveat:", {key: n for key, n in excused.items() if key[0] not in self.upstream})

    def suites(self) -> None:
        """docs/suites.md, the first table and list; docs/messages.md, The diagnostics suite"""
        print(dict(Counter(case.suite for case in self.cases.values())))
        shown: dict[str, set[str]] = {case.report: set() for case in self.cases.values() if case.report}
        for cell in (cell for column in self.columns.values() for cell in column.values()):
            if cell.symptom and cell.build in self.upstream and (report := self.cases[cell.case].report):
                shown[report].add(cell.build)
        old = sum(bool(builds) and builds <= {"0.7", "0.8"} for builds in shown.values())
        seen = sum(map(bool, shown.values()))
        print(f"{len(shown)} reports; {seen} show their symptom, {old} only on 0.7 or 0.8.")

    def speed(self) -> None:
        """docs/leaving-relay.md, Speed"""
        for case in (id for id, case in self.cases.items() if case.suite == "networks"):
            for frontend in ("relay", "relax"):
                said = []
                for build in self.upstream:
                    if cell := self.columns[build, frontend, "cpu"].get(case):
                        ratio = (
                            against_onnxruntime(cell.timing) if cell.timing and has_a_speed(cell) else None
                        )
                        said.append(f"{build} {f'{ratio.median:.1f}' if ratio else cell.outcome}")
                print(f"{case}, {frontend}, times onnxruntime's latency:", ", ".join(said))

    def recorded(self) -> None:
        """docs/results.md, Published results"""
        parts: dict[str, set[str]] = defaultdict(set)
        for (build, _, target), cells in self.columns.items():
            parts[build] |= {f"{self.cases[id].edition or self.cases[id].suite}/{target}" for id in cells}
        for held, builds in groupby(self.builds, key=lambda build: sorted(parts[build])):
            print(*builds, "hold verdicts for", *held)
        for case in HISTORIES:
            for frontend in ("relay", "relax"):
                found = (self.columns[build, frontend, "cpu"].get(f"bugs/{case}") for build in self.upstream)
                runs = groupby(filter(None, found), key=lambda cell: (cell.outcome, cell.grade))
                steps = [f"{end[0]} (grade {end[1]}) from {next(run).build}" for end, run in runs]
                print(f"{case}, {frontend}:", ", ".join(steps).replace(" (grade None)", ""))


def score(tests: dict[str, Cell]) -> str:
    return (
        f"{sum(cell.outcome == 'pass' for cell in tests.values()):,} / {len(tests):,}" if tests else "not run"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=PUBLISHED)
    of = Figures(tvm_matrix.load(parser.parse_args().folder))
    findings = of.leaving_relay, of.speed, of.current_tests, of.simulated
    for section in (*findings, of.scores, of.suites, of.recorded):
        print(f"\n## {section.__doc__}")
        section()
