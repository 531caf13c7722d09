"""Drives the simulator's driver through ctypes, and wraps fragments of PTX into kernels."""

import ctypes
import json
from dataclasses import dataclass

import numpy as np

# Every kernel has the buffers %a to %e, its global thread index in %id, and these registers.
PROLOGUE = """
.version 8.0
.target sm_80
.address_size 64
{outside}
.visible .entry subject(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 d, .param .u64 e) {tuning}
{{
  .reg .pred %p<8>;
  .reg .b16 %h<8>;
  .reg .b32 %r<16>, %id;
  .reg .b64 %l<8>, %a, %b, %c, %d, %e, %at;
  ld.param.u64 %a, [a];
  ld.param.u64 %b, [b];
  ld.param.u64 %c, [c];
  ld.param.u64 %d, [d];
  ld.param.u64 %e, [e];
  mad.lo.u32 %id, %ctaid.x, %ntid.x, %tid.x;
{body}
  ret;
}}
"""
OUTPUT_OWN = "mad.wide.u32 %at, %id, 4, %a; st.global.u32 [%at], %r0;"


def kernel(body, outside="", tuning=""):
    return PROLOGUE.format(body=body, outside=outside, tuning=tuning)


@dataclass
class Outcome:
    error: str
    buffers: list
    report: dict

    @property
    def kinds(self):
        return {finding["kind"] for finding in self.report["findings"]}

    @property
    def finding(self):
        [only] = self.report["findings"]
        return only


class DriverError(Exception):
    pass


class Device:
    def __init__(self, folder):
        self.folder = folder
        self.driver = ctypes.CDLL(str(folder / "libcuda.so.1"))
        self.driver.tvm_matrix_sim_report.restype = ctypes.c_char_p

    def call(self, function, *arguments):
        code = getattr(self.driver, function)(
            *(ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments)
        )
        if code:
            name = ctypes.c_char_p()
            self.driver.cuGetErrorName(code, ctypes.byref(name))
            raise DriverError(name.value.decode())

    def make(self, function, *arguments):
        """Calls a function whose first argument receives a handle or an address."""
        made = ctypes.c_uint64()
        self.call(function, ctypes.byref(made), *arguments)
        return made.value

    def report(self):
        return json.loads(self.driver.tvm_matrix_sim_report())

    def launch(self, function, addresses, grid=1, block=1, shared=0):
        values = [ctypes.c_uint64(address) for address in addresses]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        extents = [n for shape in (grid, block) for n in (*np.atleast_1d(shape).tolist(), 1, 1)[:3]]
        self.call("cuLaunchKernel", function, *extents, shared, None, pointers, None)
        self.call("cuCtxSynchronize")

    def run(self, ptx, *buffers, name="subject", allow_shared=None, **shape):
        """Runs a kernel of some PTX, or of a module that is loaded already.

        A buffer is an array to copy in, or a number of 32-bit words to leave unwritten.
        """
        self.driver.tvm_matrix_sim_reset()
        arrays = [np.empty(b, np.uint32) if isinstance(b, int) else np.array(b) for b in buffers]
        addresses = [self.make("cuMemAlloc_v2", array.nbytes) for array in arrays]
        error, module = "", None
        try:
            for given, array, address in zip(buffers, arrays, addresses, strict=True):
                if not isinstance(given, int):
                    self.call("cuMemcpyHtoD_v2", address, array.ctypes.data, array.nbytes)
            if isinstance(ptx, str):
                module = self.make("cuModuleLoadData", ptx.encode("latin-1"))
            function = self.make("cuModuleGetFunction", module or ptx, name.encode())
            if allow_shared is not None:
                self.call("cuFuncSetAttribute", function, 8, allow_shared)
            self.launch(function, addresses + [0] * (8 - len(addresses)), **shape)
        except DriverError as raised:
            error = str(raised)
        report = self.report()
        self.driver.tvm_matrix_sim_reset()
        for array, address in zip(arrays, addresses, strict=True):
            self.call("cuMemcpyDtoH_v2", array.ctypes.data, address, array.nbytes)
            self.call("cuMemFree_v2", address)
        self.call("cuModuleUnload", module)
        return Outcome(error, arrays, report)

    def per_thread(self, body, threads, *buffers, outside="", **shape):
        """What each thread of one block leaves in %r0. The other buffers are %b and on."""
        outcome = self.run(kernel(body + OUTPUT_OWN, outside), threads, *buffers, block=threads, **shape)
        assert not outcome.error, outcome.report
        assert not outcome.kinds - {"warp-race"}, outcome.report
        return outcome.buffers[0]

    def apply(self, opcode, result_type, *inputs):
        """Runs one instruction on arrays, an element to a thread. Booleans are predicates."""
        inputs = [np.asarray(array) for array in inputs]
        count = len(inputs[0])
        result = np.zeros(count, result_type)
        # Every third thread sits the instruction out and runs it afterwards, so warps run it in parts too.
        operands = ", ".join(_register(array, n) for n, array in enumerate([result, *inputs]))
        body = [
            f"setp.ge.u32 %p7, %id, {count}; @%p7 ret;",
            *(_load(array, n) for n, array in enumerate(inputs, start=1)),
            "rem.u32 %r15, %id, 3; setp.eq.u32 %p7, %r15, 0; setp.lt.and.u32 %p7, %id, 256, %p7;",
            f"@!%p7 {opcode} {operands}; @%p7 {opcode} {operands};",
            _store(result),
        ]
        outcome = self.run(kernel("\n".join(body)), result, *inputs, grid=count // 64 + 1, block=64)
        assert not outcome.error, outcome.report
        return outcome.buffers[0]


def _register(array, n):
    return f"%p{n}" if array.dtype == bool else f"%{'hhrrllll'[array.itemsize - 1]}{n}"


def _load(array, n):
    locate = f"mad.wide.u32 %at, %id, {array.itemsize}, %{'abcde'[n]};"
    if array.dtype == bool:
        return f"{locate} ld.global.u8 %r14, [%at]; setp.ne.u32 %p{n}, %r14, 0;"
    return f"{locate} ld.global.b{8 * array.itemsize} {_register(array, n)}, [%at];"


def _store(array):
    locate = f"mad.wide.u32 %at, %id, {array.itemsize}, %a;"
    if array.dtype == bool:
        return f"{locate} selp.u32 %r14, 1, 0, %p0; st.global.u8 [%at], %r14;"
    return f"{locate} st.global.b{8 * array.itemsize} [%at], {_register(array, 0)};"
