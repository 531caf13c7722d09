"""The choice of compiler. No release before 0.25 has a wheel with CUDA, so their `compile_cuda` is faked."""

import contextlib
from types import SimpleNamespace

import pytest

from tvm_matrix.probe.cuda import compiler, kernels
from tvm_matrix.probe.stages import Unavailable

NVCC, NVRTC = compiler.Compiler("nvcc", (12, 9), ()), compiler.Compiler("NVRTC", (13, 0), ())


def up_to_0_22(code, target, arch, options=None):
    return arch.encode()


def up_to_0_24(code, target_format, arch, options=None, compiler="nvcc"):
    return compiler.encode()


def from_0_25(code, target_format, arch, options=None, compiler="nvrtc"):
    return compiler.encode()


@pytest.fixture
def install(monkeypatch):
    def install(compile_cuda, *compilers):
        monkeypatch.setattr(compiler, "_tvm_compile", lambda: compile_cuda)
        monkeypatch.setattr(compiler, "_find_nvcc", lambda: NVCC if NVCC in compilers else None)
        monkeypatch.setattr(compiler, "_find_nvrtc", lambda: NVRTC if NVRTC in compilers else None)

    monkeypatch.setattr(compiler, "_nvrtc_watched", lambda *_: contextlib.nullcontext(([], [b"ptx"])))
    monkeypatch.delenv("TVM_CUDA_COMPILE_MODE", raising=False)
    yield install
    compiler.find_compiler.cache_clear()


@pytest.mark.parametrize(
    ("release", "installed", "used"),
    [
        (up_to_0_24, (NVCC, NVRTC), b"nvcc"),
        (up_to_0_24, (NVRTC,), b"nvrtc"),
        (from_0_25, (NVCC, NVRTC), b"nvrtc"),
        (from_0_25, (NVCC,), b"nvcc"),
    ],
)
def test_a_release_is_told_to_use_its_usual_compiler_or_else_the_other(install, release, installed, used):
    install(release, *installed)
    assert compiler.compile_source("", "sm_80").cubin == used


def test_a_script_gets_the_compiler_that_it_asks_for_or_none(install, monkeypatch):
    monkeypatch.setenv("TVM_CUDA_COMPILE_MODE", "nvcc")
    install(from_0_25, NVCC, NVRTC)
    assert compiler.compile_source("", "sm_80").cubin == b"nvcc"
    install(from_0_25, NVRTC)
    with pytest.raises(Unavailable, match="asks for nvcc"):
        compiler.compile_source("", "sm_80")


def test_an_old_release_is_given_the_architecture(install):
    install(up_to_0_22, NVCC, NVRTC)
    assert compiler.compile_source("", "sm_75").cubin == b"sm_75"


def test_kernels_that_tvm_compiled_are_not_compiled_again_to_be_counted(install, monkeypatch):
    class Target(contextlib.nullcontext):
        @property
        def attrs(self):
            return {"arch": "sm_80"}

    formats = []
    install(lambda code, target, *_: formats.append(target) or b"four", NVCC)
    monkeypatch.setattr(kernels, "_compiled", {})
    library = SimpleNamespace(type_key="cuda", get_source=lambda: "source", imported_modules=[])
    kernels.binary_of("source", Target())
    assert (kernels.cubin_bytes(library, Target()), formats.count("cubin")) == (4, 1)


def test_a_program_with_no_library_has_no_kernels():
    assert kernels.cubin_bytes(None, target=None) == 0
