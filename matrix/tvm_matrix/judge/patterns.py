"""This module searches with users' patterns in a helper process, since nothing can stop `re`."""

import atexit
import contextlib
import json
import subprocess
import sys
import threading
from collections.abc import Iterable
from functools import cache

from tvm_matrix.errors import BadInput

CPU_SECONDS = 1
# The timer counts the helper's own CPU time, so a busy machine does not trip it. Its signal is fatal.
_HELPER = f"""
import json, re, signal, sys
for line in sys.stdin:
    pattern, texts = json.loads(line)
    signal.setitimer(signal.ITIMER_VIRTUAL, {CPU_SECONDS})
    print(int(any(re.search(pattern, text, re.IGNORECASE) for text in texts)), flush=True)
"""
_lock = threading.Lock()


def found_in(pattern: str, texts: Iterable[str], owner: str) -> bool:
    """Whether it matches in any of the texts, ignoring case. `owner` says where the pattern was written."""
    request = json.dumps([pattern, list(texts)]).encode() + b"\n"
    with _lock:
        helper, answer = _helper(), b""
        assert helper.stdin
        assert helper.stdout
        try:
            helper.stdin.write(request)
            helper.stdin.flush()
            answer = helper.stdout.readline()
        finally:
            if not answer:
                _helper.cache_clear()
                _end(helper)
    if not answer:
        raise BadInput(
            f"The {owner}: the pattern '{pattern}' did not finish in {CPU_SECONDS} s. "
            "Simplify it: a repeat inside a repeat, as in (a+)+, is the usual cause."
        )
    return answer.strip() == b"1"


@cache
def _helper() -> subprocess.Popen[bytes]:
    helper = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _HELPER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(_end, helper)
    return helper


def _end(helper: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), helper:
        helper.kill()
