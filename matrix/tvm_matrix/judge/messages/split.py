"""This module splits a capture into diagnostics, so that evidence never comes from unrelated ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from tvm_matrix.judge.messages.capture import Capture
from tvm_matrix.judge.messages.text import collapse_dumps, normalise, plain, unwrap

# "printed" is an error on a stream; "checker" is what onnx's checker said, raised or passed on as a warning.
Source: TypeAlias = Literal["exception", "printed", "warning", "checker"]

MAX_LINE = 4000
MAX_TEXT = 4000
MAX_DIAGNOSTICS = 24

_STACK_START = re.compile(
    r"\s*+(?:\w{1,40}: )?(?:Traceback \(most recent|Stack trace|Current thread 0x|Thread 0x)"
)
_STACK_LINE = re.compile(r"\s*+(?:\[bt\] |File \"|at \S++$|\[Previous line repeated|Extension modules:)")
_NUMBERED_FRAME = re.compile(r"\s{1,8}\d{1,4}: ")
_BOILERPLATE = re.compile(
    r"\s*+(?:-{20}|An error occurred during the execution of TVM|For more information, please see"
    r"|note: run with `TVM_BACKTRACE|/\* For debugging purposes"
    r"|\* If you would like to see"
    r"|\* option to `True`|\*/$|!!!!!!! |Fatal Python error|During handling of the above"
    r"|The above exception was"
    r"|(?:\w{1,40}: )?The source maps are not populated|(?:[\w.]{1,40}: )?one or more error diagnostics were)"
)
_METADATA_NOTE = "\n# Metadata omitted. Use show_meta=True in script() method to show it."
_WARN_CALL = "  warnings.warn("
_PYTHON_WARNING = re.compile(r"\S{1,400}?:\d{1,9}: (\w{0,40}Warning): ")
_LOG = re.compile(r"(?:\[\d\d:\d\d:\d\d\] )?\S{1,400}?\.(?:cc|h|cpp|cu):\d{1,9}: ?(Warning: ?)?")
_LOGGED_WARNING = re.compile(r"(?:WARNING|INFO|DEBUG|[Ww]arning)\b[:\w.]{0,60}+ ?")
_ERROR = re.compile(r"(?:error|Error|ERROR): ")
_CONVERTING = re.compile(r"Error converting operator (\S{1,80}), with inputs: ")
_ARROW = re.compile(r"\s*+--> (\S{1,400}?):(\d{1,9}):\d")
_GUTTER = re.compile(r"\s*+(\d{0,9}+)\s*+\|(.*)")
_PROGRAM = re.compile(
    r"\s*+(?:#\[version|v0\.0\.\d|def @|fn \(|free_var |%\w{1,80} = |# from tvm\.script|@[IRT]\.\w"
    r"|@tvm\.script"
    r"|primfn\(|@\w{1,80} = primfn|PrimFunc\()"
)
_ANNOTATED = "The program has been annotated with them"
_RED = "\x1b[31m"
_UNCOLOURED_MARK = re.compile(r"(?<=\)) (?=[A-Za-z]{2,20} [A-Za-z`])")
_LOCATION = re.compile(r"(?:\[\d\d:\d\d:\d\d\] )?(?<!\S)\S{1,300}?\.(?:cc|h|cpp|cu):\d{1,9}:")
_LABEL = re.compile(
    r"(?<![\w.])(?:tvm\.[\w.]{0,40})?(?:[A-Z][A-Za-z]{0,30})?Error: ?|^error: "
    r"|Check failed: \(?(?:false|0)\)?(?: is false)?:"
    r"|an internal invariant was violated while typechecking your program"
)
# Said on runs that succeed too, or a mere consequence of the failure.
_ROUTINE = re.compile(
    r"BlockBuilder destroyed|have not been tuned|Cannot find config for|is not optimized for|[Dd]eprecat"
    r"|may improve performance|: text node: '|should not has tab or newline"
    r"|^The type inference pass was unable|^This usually occurs when an operator call"
)
_FATAL = re.compile(r"Check failed|\b\w{0,30}Error: ")
_CHECKER = re.compile(
    r"==> Context: Bad node|\[(?:Shape|Type)InferenceError\]|Nodes in a graph must be|Graph must be in"
)
CHECKER_TYPES = frozenset({"ValidationError", "InferenceError"})


class Mark(NamedTuple):
    """A line of the user's program that a diagnostic shows and points at."""

    code: str
    line: int | None = None


class Converting(NamedTuple):
    """The ONNX importer's note of the node that it was working on."""

    op: str
    inputs: str


@dataclass(frozen=True)
class Diagnostic:
    text: str
    source: Source
    mark: Mark | None = None
    dumped: int = 0  # characters of object dumps that were cut from the text
    printed_lines: int = 0  # lines of printed program around it
    # It is a warning made of a caught exception, which is how importers pass on the checker's.
    relayed: bool = False

    @property
    def is_fatal(self) -> bool:
        return self.source in ("exception", "printed")


@dataclass(frozen=True)
class Output:
    diagnostics: tuple[Diagnostic, ...]
    converting: Converting | None
    stream_frames: int  # stack frames printed on the streams, beside the exception's own


@dataclass
class _Block:
    source: Source
    lines: list[str] = field(default_factory=list)
    mark: Mark | None = None
    printed_lines: int = 0
    relayed: bool = False
    in_program: bool = False
    shown: Mark | None = None  # the source line that carets on the next line would mark

    def add(self, line: str) -> None:
        """Keeps prose, and only notes the programs and source excerpts in it."""
        continues = self.in_program and line.startswith((" ", "}", "class ", "def ", "#"))
        self.in_program = continues or bool(_PROGRAM.match(line))
        if self.in_program:
            self.printed_lines += 1
        elif gutter := _GUTTER.match(line):
            if gutter[1]:
                self.shown = Mark(gutter[2].strip(), int(gutter[1]))
            elif "^" in gutter[2]:
                self.mark = self.mark or self.shown
        elif not _ARROW.match(line):
            self.lines.append(line)


def statements(capture: Capture) -> list[str]:
    """Returns the text of each diagnostic that bears on the failure."""
    diagnostics = split(capture).diagnostics
    explained = any(diagnostic.is_fatal for diagnostic in diagnostics)
    return [d.text for d in diagnostics if d.source != "warning" or not explained]


@lru_cache(maxsize=16)
def split(capture: Capture) -> Output:
    raised: Source = "checker" if capture.exception_name in CHECKER_TYPES else "exception"
    if _ANNOTATED in capture.exception_text:
        blocks = list(_annotations(capture.exception_text)) or [_Block(raised, ["Error(s) have occurred."])]
    else:
        blocks = [_Block(raised)]
        for line in _prose_lines(capture.exception_text):
            blocks[0].add(line)
    # Loose text on a stream is the error only if the exception has nothing of its own to say.
    deferred = not any(block.lines for block in blocks) and capture.exception_name != "AssertionError"
    converting = None
    stream_frames = 0
    for stream in (capture.stderr, capture.stdout):
        stream_frames += stream.count("[bt] (") + stream.count('  File "')
        lines = []
        for line in _prose_lines(stream):
            if note := _CONVERTING.match(line):
                converting = converting or Converting(note[1], line[note.end() :])
            else:
                lines.append("" if _ROUTINE.search(line) else line)
        blocks += _stream_blocks(lines, "printed" if deferred else "warning")
    return Output(_distinct(blocks), converting, stream_frames)


def _prose_lines(text: str) -> Iterator[str]:
    """Yields the lines without stack frames, the source lines that they echo, and fixed banners."""
    in_stack = False
    for whole in plain(text).replace(_METADATA_NOTE, "").split("\n"):
        line = whole[:MAX_LINE].rstrip()
        if not line:
            continue
        if _STACK_START.match(line) or _STACK_LINE.match(line):
            in_stack = True
        elif not (in_stack and (line.startswith("    ") or _NUMBERED_FRAME.match(line))):
            in_stack = False
            if not _BOILERPLATE.match(line):
                yield line.removesuffix("Traceback (most recent call last):")


def _stream_blocks(lines: list[str], loose: Source) -> list[_Block]:
    """A prefix opens a block. An empty line, left where a routine one was dropped, ends it."""
    blocks = [_Block(loose)]
    in_warning = False
    for line in lines:
        if line.startswith(_WARN_CALL):
            blocks[-1].relayed = line.startswith(f"{_WARN_CALL}str(")
            line = ""
        if prefix := _PYTHON_WARNING.match(line) or _LOGGED_WARNING.match(line) or _LOG.match(line):
            # Old releases log notes, warnings and errors with the same prefix.
            in_warning = "warning" in prefix[0].lower() or not _FATAL.search(line)
            blocks.append(_Block("warning" if in_warning else "printed"))
            line = line[prefix.end() :]
        elif _ERROR.match(line):
            blocks.append(_Block("printed"))
            in_warning = False
        elif not line or (in_warning and not _continues(blocks[-1], line)):
            blocks.append(_Block(loose))
            in_warning = False
        if line:
            blocks[-1].add(line)
    return blocks


def _continues(warning: _Block, line: str) -> bool:
    return line.startswith((" ", "==> ")) or not warning.lines or warning.lines[-1].endswith((":", ","))


def _annotations(text: str) -> Iterator[_Block]:
    """TVM 0.7 prints the program, with each error in red after the expression that it is about."""
    for whole in text.partition(_ANNOTATED)[2].split("\n"):
        line = whole[:MAX_LINE]
        code, *errors = line.split(_RED, 1) if _RED in line else _UNCOLOURED_MARK.split(line, 1)
        if errors and not code.startswith(("; ", "/*", " *")):
            yield _Block("exception", [plain(errors[0]).strip("; ")], Mark(plain(code).strip()))


def _distinct(blocks: list[_Block]) -> tuple[Diagnostic, ...]:
    found: dict[str, Diagnostic] = {}
    # The last words before a failure matter most, so a flood of output loses its middle.
    blocks = [block for block in blocks if block.lines]
    if len(blocks) > MAX_DIAGNOSTICS:
        blocks = blocks[: MAX_DIAGNOSTICS // 2] + blocks[-MAX_DIAGNOSTICS // 2 :]
    for block in blocks:
        text = " ".join(" ".join(block.lines).split())[:MAX_TEXT]
        text, dumped = collapse_dumps(_LOCATION.sub("", text) if ".c" in text or ".h" in text else text)
        text = " ".join(_LABEL.sub("", unwrap(normalise(text))).split())
        source: Source = "checker" if _CHECKER.search(text) else block.source
        if text:
            found.setdefault(
                text, Diagnostic(text, source, block.mark, dumped, block.printed_lines, block.relayed)
            )
    return tuple(found.values())
