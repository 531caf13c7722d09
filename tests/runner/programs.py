"""Relax programs that play the part of an importer, by using the `stages` of their own cell."""

import textwrap
import uuid

from tests.made import case
from tests.support import RELAX_BUILD
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.files import digest
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import Case, Expectation, PythonProgram
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import plan
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import Settings

SOURCE = """
import ctypes, inspect, time
import casekit, numpy, tvm
from tvm import relax
from tvm_matrix_probe.reference import run_reference

stages = next(one.frame.f_locals["stages"] for one in inspect.stack(0) if "stages" in one.frame.f_locals)

def adding(number):
    return casekit.relax_module([], lambda builder: relax.op.add(relax.const(1.0), relax.const(number)))

def outputs_of(module):
    return casekit.relax_machine(module, tvm.target.Target("llvm"), tvm.cpu())["main"]()

def build():
"""
# Each session has cells of its own in the shared cache.
SESSION = uuid.uuid4().hex


def program_case(name, body):
    source = SOURCE + textwrap.indent(body, "    ") + f"\n# {SESSION}"
    info = case(name, kind="python", digest=digest(source))
    program = PythonProgram(kind="python", sources={"relax": source})
    return Case(info=info, program=program, expectation=Expectation(), timeout=2)


class Ran(Progress):
    def __init__(self):
        self.cases = []

    def finished(self, key, ran):
        if ran:
            self.cases.append(key.case)


def run(cases):
    """Returns the record, its cells by case, and the cases that the cache did not answer."""
    progress = Ran()
    with Lab(select_builds([RELAX_BUILD]), Settings(backend="local", jobs=1), progress) as lab:
        record = lab.record(plan(cases, [RELAX_BUILD], ["relax"], ["cpu"]))
    return record, {cell.case: cell for cell in judge_record(record).cells}, progress.cases
