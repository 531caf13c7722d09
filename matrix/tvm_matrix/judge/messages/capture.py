"""A capture is all that a user sees of a failure. This module also reads its traceback."""

import re
from dataclasses import dataclass
from typing import NamedTuple

_FRAME = re.compile(r'^ {0,8}File "([^"\n]{1,400}+)", line (\d{1,9}).*+(?:\n {4,}+(?!File ")(.*+))?', re.M)
_LIBRARY = re.compile(
    r"site-packages|dist-packages|<probe>|<tvm-src>|/python/tvm|/lib/python|^<frozen|^<string"
)


@dataclass(frozen=True)
class Capture:
    exception_type: str = ""
    exception_text: str = ""
    traceback: str = ""
    stdout: str = ""
    stderr: str = ""
    signal: str | None = None

    @property
    def exception_name(self) -> str:
        return self.exception_type.rpartition(".")[2]


class Frame(NamedTuple):
    file: str
    line: int
    source: str

    @property
    def is_python(self) -> bool:
        return self.file.endswith(".py")

    @property
    def is_users(self) -> bool:
        return self.is_python and not _LIBRARY.search(self.file)


def frames(capture: Capture) -> list[Frame]:
    """Returns the traceback's frames, outermost first."""
    return [
        Frame(file, int(line), source.strip()) for file, line, source in _FRAME.findall(capture.traceback)
    ]
