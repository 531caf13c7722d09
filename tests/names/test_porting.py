"""What the porter writes, to the letter, and that a real build runs it."""

import shutil
from pathlib import Path

import pytest

from tests.names.calling import call
from tvm_matrix import try_model
from tvm_matrix.names.porting import port
from tvm_matrix.names.shipped import releases

PROGRAMS = Path(__file__).with_name("upgrade") / "programs"
# Each is the source, a line of dashes, and its port for 0.27.
PORTS = """
from tvm import te, tir  # both
tir.Schedule(tir.const(1))  # stays
---
from tvm import s_tir, te, tirx  # both
s_tir.Schedule(tirx.const(1))  # stays
===
from tvm import (
    dlight,  # schedules
    te,
    tir,  # the IR
)
dlight.gpu, tir.Var
---
# schedules
from tvm import (
    te,
    tirx,  # the IR
)
from tvm.s_tir import dlight
dlight.gpu, tirx.Var
===
from tvm import tir
def f(tirx, s_tir): return tir.Var, tir.Schedule
---
import tvm
from tvm import tirx as tir
def f(tirx, s_tir): return tir.Var, tvm.s_tir.Schedule
===
from tvm import tir
__all__ = ["tir"]
def f(x: "tir.Var"): return tir.Var
---
from tvm import tirx as tir
__all__ = ["tir"]
def f(x: "tir.Var"): return tir.Var
===
import tvm
import tvm.contrib.nvcc
def f():
    from tvm import arith; return arith.Analyzer, tvm.contrib.nvcc.have_fp16
x = (tvm.nd  # why
     .array(1))
---
import tvm
import tvm.support.nvcc
def f():
    from tvm import sym; return sym.Analyzer, tvm.support.nvcc.have_fp16
x = (tvm.runtime  # why
     .tensor(1))
===
from tvm import TVMError
from tvm.relax import Constant, Var
try: é = isinstance(Constant(1), Constant)
except TVMError: pass
---
from tvm.ir import GenericConst
from tvm.relax import Var, const
try: é = isinstance(const(1), GenericConst)
except Exception: pass
===
import tvm
tvm.ir.structural_equal(tvm.tir.Call("int32", 'tir.exp', []), tvm.compile(m, 'llvm -mcpu=x'))
---
import tvm
import tvm_ffi
tvm_ffi.structural_equal(tvm.ir.Call(ret_ty="int32", op='tirx.exp', args=[]), tvm.compile(m, tvm.target.Target({'kind': 'llvm', 'mcpu': 'x'})))
===
import tvm
tvm.target.Target("llvm -mattr=+avx2,+fma -num-cores 4 -system-lib -mcpu='x'")
---
import tvm
tvm.target.Target({"kind": "llvm", "mattr": ["+avx2", "+fma"], "num-cores": 4, "system-lib": 1, "mcpu": "x"})
===
import tvm
def f(m):
    target = "llvm -mcpu=x"
    return tvm.compile(m, target=target)
def g(target): return target.upper()
---
import tvm
def f(m):
    target = tvm.target.Target({"kind": "llvm", "mcpu": "x"})
    return tvm.compile(m, target=target)
def g(target): return target.upper()
===
from tvm import relax, tirx
def f(x: tirx.Call): return isinstance(x, (relax.TensorStructInfo, tirx.Call)), tirx.Call("int32", op, [])
---
from tvm import ir, relax, tirx
def f(x: ir.Call): return isinstance(x, (relax.TensorType, tirx.Call)), ir.Call(ret_ty="int32", op=op, args=[])
===
from tvm.script import tir as T
@T.prim_func(private=True)
def f(): n = T.int32(is_size_var=True)
---
from tvm.script import tirx as T
@T.prim_func(s_tir=True, private=True)
def f(): n = T.int32()
===
text = '''
    @T.prim_func
    def f():
        with T.block("b"): T.func_attr({"tir.noalias": True})
'''
---
text = '''
    @T.prim_func(s_tir=True)
    def f():
        with T.sblock("b"): T.func_attr({"tirx.noalias": True})
'''
===
import tvm.testing
a, b = tvm.testing.parameters((1, 2))
@tvm.testing.requires_cuda_compute_version(8)
def test(a, b): ...
---
import pytest
import tvm.testing
a_and_b = tvm.testing.parameter((1, 2))


@pytest.fixture
def a(a_and_b):
    return a_and_b[0]


@pytest.fixture
def b(a_and_b):
    return a_and_b[1]
@pytest.mark.skipif(not tvm.testing.env.has_cuda_compute(8), reason="needs a newer GPU")
def test(a, b): ...
===
import tvm
if hasattr(x, "struct_info"): x.struct_info
make = tvm.nd.array if hasattr(tvm, "nd") else tvm.relay.var
---
import tvm
if hasattr(x, "struct_info"): x.struct_info
make = tvm.nd.array if hasattr(tvm, "nd") else tvm.relay.var
===
import tvm
type A[T: tvm.nd.NDArray] = list[T]
def f[T: tvm.nd.NDArray](x): return f"{tvm.nd.array("é")!r:>{tvm.nd.empty}}" "and"
try: t"{tvm.nd.array}"
except KeyError, tvm.TVMError: tvm.nd.array
---
import tvm
type A[T: tvm.runtime.Tensor] = list[T]
def f[T: tvm.runtime.Tensor](x): return f"{tvm.runtime.tensor("é")!r:>{tvm.runtime.empty}}" "and"
try: t"{tvm.runtime.tensor}"
except KeyError, Exception: tvm.runtime.tensor
"""  # noqa: E501


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("example", PORTS.lstrip().split("===\n"), ids=lambda text: text.split("\n")[1][:30])
def test_a_port_is_what_a_person_would_write_and_a_second_changes_nothing(example, newline):
    before, after = (text.replace("\n", newline) for text in example.split("---\n"))
    assert port(before, releases()["0.27"]) == after
    assert port(after, releases()["0.27"]) == after


@pytest.mark.tvm
def test_fixed_programs_run_on_the_new_release(tmp_path):
    folder = Path(shutil.copytree(PROGRAMS, tmp_path / "programs"))
    assert "The whole project resolves on 0.27." in call("scan", str(folder), "--tvm=0.27", "--fix").stdout
    scripts = sorted(set(folder.glob("*.py")) - {folder / "mylib.py"})
    cells = try_model(scripts, tvm="0.27", backend="local", jobs=1, budget=0, target="cpu").cells
    assert {cell.case: cell.outcome for cell in cells} == {f"try/{one.stem}": "pass" for one in scripts}
