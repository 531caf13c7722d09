"""The probe's main loop: one JSON line in, one JSON line out."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import sys
import traceback
from typing import Any, BinaryIO

from . import sandbox

PROTOCOL = 1
# The host skips lines without this mark, such as those that a site hook printed before we started.
MARK = b"tvm-matrix-probe "


def serve(requests: BinaryIO, scratch: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(message: dict[str, Any]) -> None:
        replies.write(b"\n" + MARK + json.dumps({"protocol": PROTOCOL, **message}).encode() + b"\n")
        replies.flush()

    try:
        network = sandbox.enter(scratch)
        # Late, because a namespace can only be entered before numpy and TVM start their threads.
        from . import cuda

        cuda.prepare_libraries(scratch)
        from . import describe, execute, sharing, supervise

        installation = describe.installation()
    except BaseException:
        reply({"failure": traceback.format_exc()})
        return
    reply({"installation": {**installation, "network": network}})

    warmed = set()
    private = (requests.fileno(), replies.fileno())
    shared = sharing.SharedChild(scratch, private)
    try:
        for line in requests:
            request = {**json.loads(line), "installation": installation, "network": network}
            lane = (request["frontend"], request["target"], request["program"]["kind"] == "torch")
            if request["warm"] and lane not in warmed:
                warmed.add(lane)
                # A build that cannot do this shows it in the cell, where the failure is captured.
                with contextlib.suppress(Exception):
                    execute.warm_up(request)
                sys.stdout.flush()
                # Otherwise each child's first collection touches, and so copies, every inherited page.
                gc.collect()
                gc.freeze()
            if request["shared"]:
                reply({"observation": shared.observe(request)})
            else:
                shared.end()
                reply({"observation": supervise.observe(request, scratch, private)})
    finally:
        shared.end()
