"""A spelling is a string that a release refuses, although it still has the function that took it."""

import json
import re

from tvm_matrix.names.inventory import Inventory

# TVM took an option's value after an equals sign or a space, and with or without quotes.
_OPTION = re.compile(r"\s+--?(\w[\w-]*)(?:(=|\s+(?=[^\s-]))('[^']*'|[^\s']*))?")
_TARGET_WITH_OPTIONS = re.compile(
    rf"\s*(llvm|c|cuda|nvptx|rocm|opencl|metal|vulkan|webgpu|hexagon)((?:{_OPTION.pattern})+)\s*"
)
_LISTS = {"keys", "libs", "mattr", "cl-opt"}
_TEXTS = {"mcpu", "mtriple", "mabi", "mfloat-abi", "arch", "device", "model", "tag", "jit", "march"}
_DEVICE_FUNCTIONS = ("tvm.device", "tvm.runtime.device")
DEVICE_FROM_TARGET = "tvm.device_from_target"


def refuses_device(function: str, text: str, build: Inventory) -> bool:
    """Whether a call such as tvm.device("llvm") names a target where the build wants a device."""
    is_target = text.partition(" ")[0] in ("llvm", "c", "nvptx")
    return function in _DEVICE_FUNCTIONS and is_target and bool(build.has(DEVICE_FROM_TARGET))


def refused_target(text: str, build: Inventory) -> str | None:
    """Returns the dictionary to write for a target such as "llvm -mcpu=znver3", if the build needs one."""
    found = _TARGET_WITH_OPTIONS.fullmatch(text)
    # The parser of these strings went in the release that split tvm.tir.
    if not found or not build.has("tvm.tirx"):
        return None
    target: dict[str, object] = {"kind": found[1]}
    for key, given, written in _OPTION.findall(found[2]):
        value = written.strip("'")
        if key in _LISTS:
            target[key] = value.split(",")
        else:
            target[key] = int(value) if value.isdecimal() and key not in _TEXTS else value if given else 1
    return json.dumps(target, ensure_ascii=False)
