"""A lock for PyTorch cases is a build's own lock, plus a torch of its era."""

from pathlib import Path

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.conda import solve_conda
from tvm_matrix.catalog.locks import LOCKS, lock_of
from tvm_matrix.files import write_text

# The torch in the CI of each upstream release, so that TVM is not blamed for a torch from its future.
TORCH_VERSIONS = {
    "0.9-hhb": "1.11.0",
    "0.16-hhb": "2.0.0",
    "0.19-xtc": "2.4.1",
    "0.21-xtc": "2.7.0",
    "0.25": "2.10.0",
    "0.26": "2.10.0",
    "0.27": "2.10.0",
}


def refresh_torch_lock(build: Build) -> Path | None:
    """Write the lock with torch, if the build has one. It keeps the wheels that `refresh_lock` chose.

    torch only captures a module and gives its expected outputs, on the CPU. Its wheel does not import without
    gigabytes of CUDA libraries, so it comes from conda-forge, beneath the build's wheels.
    """
    if build.id not in TORCH_VERSIONS:
        return None
    path, version = LOCKS / f"{build.id}+torch.txt", TORCH_VERSIONS[build.id]
    # 1.11 was built against MKL alone. Elsewhere OpenBLAS does, at a fraction of its size.
    conda_build = "cpu_*" if version.startswith("1.") else "cpu_generic_*"
    packages = solve_conda([f"python={build.python}", f"pytorch=={version} {conda_build}"])
    write_text(path, lock_of(build).text + "".join(f"{line}\n" for line in packages))
    return path
