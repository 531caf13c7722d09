"""The part of lean_headers.py that runs inside a build."""

import hashlib
import json
import os
import re
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from tvm_matrix_probe import sandbox
from tvm_matrix_probe.cuda import compiler, kernels, lean_headers, libraries

HERE = Path(__file__).absolute().parent
WORK = json.load(sys.stdin)
sandbox.enter(str(HERE))
libraries.prepare_libraries(str(HERE), WORK["libraries"])

from tvm_matrix_probe import describe, execute, stages  # noqa: E402 - after the libraries are chosen

# libcu++ defines constants, which stay in the PTX although nothing reads them.
LIBRARY_CONSTANT = re.compile(r"\.global \.align \d+ \.\w+ _ZN\w*4cuda\w+(\[\d+\])?( = .*)?;")


def keep_sources_of(request: dict[str, Any]) -> None:
    """Runs the cell until it has its source, and again with each remedy that a run might try."""
    compile_source = kernels.binary_of

    def keep(source: str, target: Any) -> Any:
        (HERE / f"{hashlib.sha256(source.encode()).hexdigest()}.cu").write_text(source)
        if request["program"]["kind"] != "script":
            raise RuntimeError("Only a script can have a second source.")
        return compile_source(source, target)

    kernels.binary_of = keep
    first = stages.Stages(bytearray(stages.SHARED_BYTES))
    execute.execute(request, first)
    for remedy in first.reached()["untried"]:
        execute.execute({**request, "program": {**request["program"], "remedies": [remedy]}}, first)


def collect_sources() -> list[str]:
    installation = describe.installation("", str(HERE))
    requests = [{**request, "installation": installation} for request in WORK["requests"]]
    execute.warm_up(requests[0])
    for request in requests:
        if os.fork() == 0:
            try:
                for descriptor in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
                keep_sources_of(request)
            finally:
                os._exit(0)
        os.wait()
    return [path.read_text() for path in sorted(HERE.glob("*.cu"))]


def instructions(source: str, headers: str | None, seconds: dict[str | None, float]) -> list[str] | None:
    start = time.process_time()
    try:
        ptx = compiler.compile_source(source, WORK["requests"][0]["cuda_arch"], headers).ptx.decode()
    except RuntimeError:
        return None
    finally:
        seconds[headers] += time.process_time() - start
    return [line for line in ptx.splitlines() if line and not LIBRARY_CONSTANT.fullmatch(line)]


def main() -> None:
    lean_folder = str(HERE / "lean")
    lean_headers.write(lean_folder)
    sources, counts, seconds = collect_sources(), Counter[str](), {lean_folder: 0.0, None: 0.0}
    for source in sources:
        lean, stock = (instructions(source, headers, seconds) for headers in seconds)
        if lean is None:
            counts["fail with both" if stock is None else "need the stock headers"] += 1
        else:
            counts["have the same instructions" if lean == stock else "DIFFER"] += 1
    print(f"  Of {len(sources)} sources,", ", ".join(f"{count} {what}" for what, count in counts.items()))
    print(
        "  CPU seconds a source: {:.2f} lean, {:.2f} stock".format(
            *(s / len(sources) for s in seconds.values())
        )
    )
    sys.exit(1 if counts["DIFFER"] else 0)


main()
