"""Compiles the libraries with Zig's C++ compiler, which is a Python package and can target an old glibc.

The build backend loads this file by itself, so it imports nothing from its package.
"""

import functools
import hashlib
import importlib.metadata
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

SOURCES = Path(__file__).with_name("src")
PACKAGED = Path(__file__).with_name("built")
ZIG_VERSION = "0.17.1"

DRIVER = "libcuda.so.1"
RUNTIMES = {
    "libcudart.so.10.0": 10000,
    "libcudart.so.10.1": 10010,
    "libcudart.so.10.2": 10020,
    "libcudart.so.11.0": 11000,
    "libcudart.so.12": 12000,
    "libcudart.so.13": 13000,
}
FILE_NAMES = (DRIVER, *RUNTIMES)

# What any compiler needs to give these sources their meaning.
LANGUAGE = ("-std=c++20", "-fno-strict-aliasing", "-fno-math-errno", "-ffp-contract=off", f"-I{SOURCES}")
WARNINGS = ("-Wall", "-Wextra", "-Werror")
_TARGET = ("-target", "x86_64-linux-gnu.2.17", "-O2", "-g0", "-fPIC", "-fvisibility=hidden")

# Folders that are compiled as one unit, since the standard headers take longer than any one file.
# The first unit runs on any processor, to say if it is too old. Its inline functions win at the link.
UNITS = (
    (("base", "driver"), "-mcpu=x86_64"),
    (("instructions",), "-mcpu=x86_64_v3"),
    (("ptx", "decode", "machine"), "-mcpu=x86_64_v3"),
)


class Unavailable(Exception):
    """This installation has no simulator. The message says why."""


@functools.cache
def digest() -> str:
    """Identifies the sources and the way they are compiled."""
    summary = hashlib.sha256(Path(__file__).read_bytes())
    for path in sorted(SOURCES.rglob("*")):
        if path.suffix in (".h", ".cpp", ".inc"):
            summary.update(path.relative_to(SOURCES).as_posix().encode() + b"\0" + path.read_bytes())
    return summary.hexdigest()[:16]


def cached_folder() -> Path:
    return user_cache_path("tvm-matrix") / "simulator" / digest()


def build_cached() -> Path:
    """The folder of the libraries, which are compiled unless an earlier call has done it."""
    folder = cached_folder()
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=folder.parent) as work:
            if not folder.is_dir():
                print("Compiling the CUDA simulator, which happens once.", file=sys.stderr)
                _compile(Path(work)).rename(folder)
    except OSError as error:
        raise Unavailable(f"The CUDA simulator could not be compiled: {error}") from error
    return folder


def unit_text(folders: tuple[str, ...]) -> str:
    files = (path for folder in folders for path in sorted((SOURCES / folder).glob("*.cpp")))
    return "".join(f'#include "{path.relative_to(SOURCES).as_posix()}"\n' for path in files)


def _run(work: Path, *command: str | Path) -> None:
    environment = {
        "ZIG_GLOBAL_CACHE_DIR": str(work / "zig"),
        **os.environ,
        "ZIG_LOCAL_CACHE_DIR": str(work / "zig"),
    }
    done = subprocess.run(
        command, cwd=work, env=environment, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise Unavailable(f"The CUDA simulator could not be compiled:\n{done.stderr.strip()[:4000]}")


def _find_zig(work: Path) -> Path:
    """Zig's folder. An install has the package as a build requirement; an edited checkout fetches it."""
    for installed in importlib.metadata.distributions(name="ziglang"):
        if installed.version == ZIG_VERSION:
            return Path(str(installed.locate_file("ziglang")))
    install = (
        "pip",
        "install",
        "--python",
        sys.executable,
        "--only-binary=:all:",
        "--target",
        work / "tools",
    )
    _run(work, sys.executable, "-m", "uv", *install, f"ziglang=={ZIG_VERSION}")
    return work / "tools" / "ziglang"


def _compile(work: Path) -> Path:
    zig_folder = _find_zig(work)
    output = work / "libraries"
    output.mkdir()

    def zig(tool: str, *arguments: str | Path) -> None:
        _run(work, zig_folder / "zig", tool, *_TARGET, *arguments)

    def link(name: str, *arguments: str | Path) -> None:
        """With `cc`, so that the compiler does not build its own C++ runtime."""
        zig("cc", "-shared", "-s", "-Wl,-z,defs", f"-Wl,-soname,{name}", *arguments, "-o", output / name)

    def compile_unit(folders: tuple[str, ...], processor: str) -> str:
        (work / f"{folders[0]}.cpp").write_text(unit_text(folders))
        zig("c++", *LANGUAGE, *WARNINGS, processor, "-c", f"{folders[0]}.cpp", "-o", f"{folders[0]}.o")
        return f"{folders[0]}.o"

    def compile_cxx_runtime() -> str:
        includes = (f"-I{zig_folder / 'lib' / folder}" for folder in ("", "libcxx/src", "libcxx/libc"))
        switches = ("_LIBCPP_BUILDING_LIBRARY", "_LIBCXXABI_BUILDING_LIBRARY", "LIBCXX_BUILDING_LIBCXXABI")
        defines = (f"-D{switch}" for switch in (*switches, "LIBCXXABI_SILENT_TERMINATE"))
        source = ("-x", "c++", "-c", SOURCES / "cxx_runtime.inc")
        zig("c++", "-std=c++23", "-w", *includes, *defines, *source, "-o", "cxx.o")
        return "cxx.o"

    def build_runtime(name: str) -> None:
        (work / f"{name}.map").write_text(f"{name} {{ global: cuda*; __cuda*; local: *; }};")
        source = (f"-DTOOLKIT={RUNTIMES[name]}", "-fno-exceptions", "-c", SOURCES / "runtime" / "cudart.cpp")
        zig("c++", *LANGUAGE, *WARNINGS, *source, "-o", f"{name}.o")
        link(name, f"{name}.o", output / DRIVER, f"-Wl,--version-script={name}.map", "-Wl,-rpath,$ORIGIN")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = [*(pool.submit(compile_unit, *unit) for unit in UNITS), pool.submit(compile_cxx_runtime)]
        # Nothing else is exported, so nothing of TVM's can displace our functions, nor ours TVM's.
        (work / "driver.map").write_text("{ global: cu*; tvm_matrix_sim_*; local: *; };")
        link(DRIVER, *(job.result() for job in objects), "-lunwind", "-Wl,--version-script=driver.map")
        list(pool.map(build_runtime, RUNTIMES))
    return output
