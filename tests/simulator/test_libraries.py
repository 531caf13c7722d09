"""The libraries as a process meets them: the runtime API, the mocked situations, forks and crashes."""

import ctypes
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.simulator.device import DriverError, kernel
from tvm_matrix.simulator.build import RUNTIMES

PRELUDE = """
import ctypes, os, sys
driver = ctypes.CDLL(sys.argv[1] + "/libcuda.so.1")
handle = ctypes.c_void_p()
"""


def python(device, code, *arguments):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + code, device.folder, *arguments])


def load_runtime(device, name="libcudart.so.13"):
    device.driver.tvm_matrix_sim_reset()
    runtime = ctypes.CDLL(str(device.folder / name))
    runtime.cudaGetErrorName.restype = runtime.cudaGetErrorString.restype = ctypes.c_char_p
    runtime.cudaGetLastError()
    return runtime


@pytest.mark.parametrize("name", RUNTIMES)
def test_each_runtime_has_its_symbol_version_and_copies_both_ways(device, name):
    runtime = load_runtime(device, name)
    libc = ctypes.CDLL(None)
    libc.dlvsym.restype = ctypes.c_void_p
    assert libc.dlvsym(ctypes.c_void_p(runtime._handle), b"cudaMalloc", name.encode())

    address, back, size = ctypes.c_void_p(), ctypes.create_string_buffer(6), ctypes.c_size_t
    assert runtime.cudaMalloc(ctypes.byref(address), size(6)) == 0
    assert runtime.cudaMemsetAsync(address, ord("."), size(5), None) == 0
    assert runtime.cudaMemcpy(address, b"abc", size(3), 1) == 0
    assert runtime.cudaMemcpyAsync(back, address, size(6), 2, None) == 0
    assert back.raw == b"abc..\xff"
    assert runtime.cudaFree(address) == 0


@pytest.mark.parametrize(
    ("size", "finding"),
    [
        (1001, ("limit", "out-of-memory")),
        (2**40, ("limit", "out-of-memory")),
        (-512, ("fault", "impossible-size")),
    ],
)
def test_running_out_of_memory_has_cudas_name(device, setting, size, finding):
    runtime = load_runtime(device)
    setting("MEMORY", 1000)
    error = runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(size))
    assert (runtime.cudaGetErrorName(error), runtime.cudaGetErrorString(error)) == (
        b"cudaErrorMemoryAllocation",
        b"out of memory",
    )
    assert [runtime.cudaPeekAtLastError(), runtime.cudaGetLastError(), runtime.cudaGetLastError()] == [
        2,
        2,
        0,
    ]
    assert [(found["category"], found["kind"]) for found in device.report()["findings"]] == [finding]


def test_no_device_an_old_driver_and_an_old_card(device, setting):
    def count_devices(name):
        runtime = load_runtime(device, name)
        return runtime.cudaGetErrorName(runtime.cudaGetDeviceCount(ctypes.byref(ctypes.c_int())))

    setting("CAPABILITY", 70)
    assert device.make("cuDeviceGetAttribute", 75, 0) == 7
    assert device.run(kernel("")).error == "CUDA_ERROR_INVALID_PTX"
    setting("DRIVER", 12040)
    assert count_devices("libcudart.so.13") == b"cudaErrorInsufficientDriver"
    assert count_devices("libcudart.so.12") == b"cudaSuccess"
    setting("DEVICES", 0)
    assert count_devices("libcudart.so.12") == b"cudaErrorNoDevice"


def test_the_device_says_what_it_is(device):
    properties = ctypes.create_string_buffer(1024)
    assert load_runtime(device).cudaGetDeviceProperties(properties, 0) == 0
    assert properties.value == b"tvm-matrix simulator"
    assert np.frombuffer(properties, "u8", 1, offset=288).tolist() == [8 << 30]
    assert np.frombuffer(properties, "i4", 2, offset=360).tolist() == [8, 0]


def test_a_function_that_we_lack_is_a_limit(device):
    assert load_runtime(device).cudaStreamBeginCapture(None, 0) == 801
    [finding] = device.report()["findings"]
    assert (
        finding["message"]
        == "The program uses the function cudaStreamBeginCapture, which the simulator lacks."
    )


def test_a_freed_allocation_stays_invalid_and_a_fault_sticks(device):
    device.driver.tvm_matrix_sim_reset()
    freed = device.make("cuMemAlloc_v2", 4)
    with pytest.raises(DriverError, match="INVALID_VALUE"):
        device.call("cuMemcpyHtoD_v2", freed, b"12345", 5)
    device.call("cuMemFree_v2", freed)
    module = device.make("cuModuleLoadData", kernel("st.global.u32 [%a], 1;").encode())
    with pytest.raises(DriverError, match="ILLEGAL_ADDRESS"):
        device.launch(device.make("cuModuleGetFunction", module, b"subject"), [freed] * 5)
    with pytest.raises(DriverError, match="ILLEGAL_ADDRESS"):
        device.make("cuMemAlloc_v2", 4)
    assert [finding["kind"] for finding in device.report()["findings"]] == ["invalid-copy", "out-of-bounds"]


def test_a_kernel_reaches_pinned_memory_and_the_host_reaches_globals(device):
    device.driver.tvm_matrix_sim_reset()
    pinned = device.make("cuMemAllocHost_v2", 4)
    ptx = kernel("ld.global.u32 %r0, [state]; st.global.u32 [%a], %r0;", ".global .u32 state;")
    module = device.make("cuModuleLoadData", ptx.encode())
    device.call("cuMemsetD32_v2", device.make("cuModuleGetGlobal_v2", None, module, b"state"), 0x01020304, 1)
    device.launch(device.make("cuModuleGetFunction", module, b"subject"), [pinned] * 5)
    assert ctypes.string_at(pinned, 4) == b"\4\3\2\1"
    device.call("cuMemFreeHost", pinned)


def test_the_host_crashes_on_a_device_pointer(device):
    code = """
driver.cuMemAlloc_v2(ctypes.byref(handle), ctypes.c_size_t(4))
ctypes.c_int.from_address(handle.value).value
"""
    assert python(device, code).wait() == -signal.SIGSEGV


def test_a_fork_works_until_the_first_use(device):
    code = """
def init_in_child():
    if (child := os.fork()) == 0:
        os._exit(driver.cuInit(0))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

driver.cuDriverGetVersion(ctypes.byref(handle)); driver.tvm_matrix_sim_reset(); driver.tvm_matrix_sim_report()
assert [init_in_child(), driver.cuInit(0), init_in_child()] == [0, 0, 3]
"""
    assert python(device, code).wait() == 0


def seconds_in(path):
    try:
        return json.loads(path.read_text())["seconds"]
    except (FileNotFoundError, ValueError):  # not written yet, or being written
        return 0


def test_the_report_of_a_killed_process_has_its_time_and_findings(device, setting, tmp_path):
    setting("REPORTS", tmp_path)
    code = """
driver.cuModuleLoadData(ctypes.byref(handle), sys.argv[2].encode())
driver.cuModuleGetFunction(ctypes.byref(handle), handle, b"subject")
arguments = (ctypes.c_void_p * 5)(*[ctypes.addressof(handle)] * 5)
driver.cuLaunchKernel(handle, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
"""
    process = python(device, code, kernel("div.u32 %r0, 1, %id; forever: bra forever;"))
    path, deadline = tmp_path / f"{process.pid}.json", time.monotonic() + 60
    while time.monotonic() < deadline and seconds_in(path) < 0.2:
        time.sleep(0.02)
    process.kill()
    process.wait()
    report = json.loads(path.read_text())
    assert report["running"] == "subject"
    assert report["seconds"] >= 0.2
    assert [finding["kind"] for finding in report["findings"]] == ["division-by-zero"]
