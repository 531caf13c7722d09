"""The host passes this to `python -c`. It unpacks the probe from standard input, and starts it."""

import contextlib
import importlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path


def main() -> None:
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    start = json.loads(requests.readline())
    # Importing from the folder that the user happened to be in could shadow numpy or TVM.
    sys.path[:] = [entry for entry in sys.path if entry]
    # A host that shares our disk names the folder, so that it can remove it if we are killed.
    scratch = os.environ.pop("TVM_MATRIX_SCRATCH", None) or tempfile.mkdtemp(prefix="tvm-matrix-")
    os.makedirs(scratch, 0o700, exist_ok=True)
    scratch = os.path.realpath(scratch)
    try:
        package = Path(scratch, "probe", "tvm_matrix_probe")
        for name, source in start["files"].items():
            (package / name).parent.mkdir(parents=True, exist_ok=True)
            (package / name).write_text(source, "utf-8")
        sys.path.append(str(package.parent))
        with contextlib.suppress(BrokenPipeError):
            importlib.import_module("tvm_matrix_probe.server").serve(requests, scratch, start["simulator"])
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main()
