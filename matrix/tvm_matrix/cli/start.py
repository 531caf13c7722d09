"""Starts the command. It imports almost nothing, so that it is there before a Ctrl-C can be."""

import os
import signal


def main() -> None:
    signal.signal(signal.SIGINT, _leave)
    from tvm_matrix.cli import app

    app.main()


def _leave(number: int, _: object) -> None:
    os.write(2, b"Stopped.\n")
    os._exit(128 + number)
