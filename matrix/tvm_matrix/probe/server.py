"""The probe's main loop answers each JSON line with one JSON line."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import sys
import traceback
from typing import BinaryIO

from . import sandbox, weights
from .cuda import libraries
from .protocol import PROTOCOL, BadMessage, Job, Reply, check_request

# The host skips lines without this mark, such as those that a site hook printed before we started.
MARK = b"tvm-matrix-probe "


def serve(requests: BinaryIO, scratch: str, simulator: dict[str, str]) -> None:
    """`simulator` holds the libraries, if any, that are to be loaded in place of the machine's."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(message: Reply) -> None:
        replies.write(b"\n" + MARK + json.dumps({"protocol": PROTOCOL, **message}).encode() + b"\n")
        replies.flush()

    try:
        network = sandbox.enter(scratch)
        libraries.prepare_libraries(scratch, simulator)
        # These come late, because a namespace can only be entered before numpy and TVM start threads.
        from . import describe, execute, listing, sharing, supervise

        installation = describe.installation(network, scratch)
    except BaseException as error:
        reply({"failure": traceback.format_exc(), "lacks_driver": libraries.lacks_driver(error)})
        return
    reply({"installation": installation})

    warmed = set()
    private = (requests.fileno(), replies.fileno())
    shared = sharing.SharedChild(scratch, private)
    try:
        for line in requests:
            request: Job = json.loads(line)
            if "weights" in request:
                reply({"has_weights": weights.take(dict(request), requests, scratch)})
                continue
            if "list_names" in request:
                shared.end()
                reply(listing.answer(bool(request.get("list_names")), scratch, network, private))
                continue
            try:
                check_request(request)
            except BadMessage as error:
                reply({"failure": str(error)})
                continue
            request["installation"] = installation
            work = (request["frontend"], request["target"], request["program"]["kind"])
            if request["warm"] and work not in warmed:
                warmed.add(work)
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
