"""The PTX that NVIDIA's compiler makes, with its library of mathematics, gives numpy's answers."""

import subprocess

import ml_dtypes
import numpy as np
import pytest

from tests.simulator.expressions import EXPRESSIONS, FLOATS, TYPES
from tests.support import RELAX_BUILD
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend

pytestmark = pytest.mark.tvm

THREADS = 256
HEADERS = "".join(f"#include <cuda_{name}.h>\n" for name in ("fp16", "bf16", "fp8"))
KERNEL = """
extern "C" __global__ void k{n}({type}* xs, {type}* ys, {result}* out) {{
  extern __shared__ double memory[];
  {type}* shared = ({type}*)memory;
  int i = threadIdx.x;
  {type} x = xs[i], y = ys[i];
  out[i] = ({text});
}}
"""
COMPILE = """
import sys, sysconfig
from cuda.bindings import nvrtc

include = f"-I{sysconfig.get_path('purelib')}/nvidia/cu13/include"
options = [option.encode() for option in (include, "--no-cache", "-w", *sys.argv[1:])]
_, program = nvrtc.nvrtcCreateProgram(sys.stdin.buffer.read(), b"kernels.cu", 0, [], [])
if nvrtc.nvrtcCompileProgram(program, len(options), options)[0]:
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    sys.exit(log.decode())
ptx = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
nvrtc.nvrtcGetPTX(program, ptx)
sys.stdout.buffer.write(ptx)
"""


def compile_all(*options):
    python = LocalBackend().provision(catalog()[RELAX_BUILD], None, print).python
    source = HEADERS + "".join(
        KERNEL.format(n=n, type=each.type, result=each.result_type or each.type, text=each.text)
        for n, each in enumerate(EXPRESSIONS)
    )
    done = subprocess.run([python, "-c", COMPILE, *options], input=source.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def inputs_of(name, random):
    values = (
        random.normal(0, 3, (2, THREADS)) if name in FLOATS else random.integers(-30000, 30000, (2, THREADS))
    )
    return values.astype(TYPES[name])


def agree(actual, expected, name, fast):
    if name not in FLOATS:
        return np.array_equal(actual, expected)
    limits = ml_dtypes.finfo(actual.dtype)
    # Fast math makes pow of exp2 and log2, which multiplies the error of rounding.
    last_places = 1 if limits.bits == 16 else 64 if fast and name == "float" else 3
    tolerance = {"rtol": last_places * float(limits.eps), "atol": float(limits.smallest_subnormal)}
    return np.allclose(actual.astype("f8"), expected.astype("f8"), equal_nan=True, **tolerance)


@pytest.mark.parametrize(("capability", "fast"), [(80, False), (80, True), (120, True)])
@np.errstate(all="ignore")
def test_each_expression_gives_numpys_answer(device, setting, capability, fast):
    setting("CAPABILITY", capability)
    device.driver.tvm_matrix_sim_reset()
    ptx = compile_all(f"-arch=compute_{capability}", *["--use_fast_math"] * fast)
    module, random, wrong = device.make("cuModuleLoadData", ptx), np.random.default_rng(capability), []
    for n, each in enumerate(EXPRESSIONS):
        inputs, result_type = inputs_of(each.type, random), each.result_type or each.type
        answer = each.answer(*(inputs.astype("f8") if each.type in FLOATS else inputs))
        expected = np.asarray(answer).astype(TYPES[result_type])
        buffers = (*inputs, np.zeros_like(expected))
        outcome = device.run(module, *buffers, name=f"k{n}", block=THREADS, shared=8 * THREADS)
        if outcome.kinds - {"approximate"} or not agree(outcome.buffers[2], expected, result_type, fast):
            wrong.append(
                (each.type, each.text, [finding["message"] for finding in outcome.report["findings"]])
            )
    device.call("cuModuleUnload", module)
    assert wrong == []
