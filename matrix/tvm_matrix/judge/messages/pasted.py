"""This module rewrites a pasted log as Python itself prints it, whatever tool or page it went through."""

import html
import re
import textwrap
from itertools import pairwise, takewhile

_HEADER = "Traceback (most recent call last):"
# With the escape character as it is, as a page or a pager shows it, or lost.
_COLOUR = re.compile(
    r"(?:\x1b|\^\[|\\x1b|\\u001b|\\033|\\e|ESC|#033|␛|\ufffd)\[[0-9;]{0,40}+[A-Za-z]"
    r"|\[\d{1,2}(?:;\d{1,3}){0,9}m(?!\])"
)
_FENCE = re.compile(r"^[ >]{0,20}(?:```|~~~)[\w -]{0,20}$", re.M)
_MARGIN = re.compile(
    r"(?:[^\t]{1,100}\t[^\t]{1,100}\t\ufeff?)?\[?\d{4}-\d\d-\d\d[T ][\d:.,+-]{8,30}Z?\]? ?"
    r"|\[\d\d:\d\d:\d\d[\d.]{0,10}\] ?|\d\d:\d\d:\d\d[\d.]{0,10} ?| {0,8}> ?"
)
_ERROR_LINE = re.compile(r"[\w.]{0,120}(?:\wError|Exception|Implemented)(?::|$)")
# What a test runner, a CI job or a shell adds after the error.
_EPILOGUE = re.compile(
    r"(?:Error: |##\[error\])Process completed with|##\[|\[Pipeline\] |(?:ERROR: )?script returned exit code"
    r"|ERROR: Job failed|Finished: FAILURE|make(?:\[\d+\])?: \*\*\*|Process finished with exit code"
    r"|Ran \d+ tests? in |FAILED \(\w+=|[=-]{70}$|(?:ERROR|FAIL): test\w* \(|>>>(?: |$)"
    r"|(?:\([\w.-]{1,40}\) )?[\w.-]{1,40}@[\w.-]{1,60}[: ][^$#%]{0,200}[$#%](?: |$)"
    r"|PS [A-Z]:\\.{0,200}>|</?(?:details|summary|pre|code)>"
)
_CHAIN = re.compile(r"During handling of the above exception|The above exception was")

_PYTEST_ERROR = re.compile(r"E {3}")
_PYTEST_PLACE = re.compile(r"(\S{1,400}?):(\d{1,9}):(?: (in \S+)| \w*)?$")
_PYTEST_SECTION = re.compile(r"-{3,} Captured (\w+) \w+ -{3,}$")
_PYTEST_BANNER = re.compile(r"[=_!]{3,} .{1,300} [=_!]{3,}$")

# IPython's and Rich's.
_DRAWN_HEADER = re.compile(r"(?:[\w.]{1,120} ++|[╭┌]─++ )Traceback \(most recent call last\)(?: ─++[╮┐])?$")
_DRAWN_PLACE = re.compile(
    r"(?:Cell|Input) In ?\[\d+\]|<ipython-input-[\w-]+>"
    r"|(?:File )?(?P<file>\S{1,400}?\.(?:py|pxi|pyx|cc|h))(?::\d{1,9},?)?(?: in |$)"
)
_NATIVE_FRAME = re.compile(r" {1,8}\d{1,4}:(?: |$)")
_NATIVE_MESSAGE = re.compile(rf"{_ERROR_LINE.pattern}|\[\d\d:|Check failed")
_DRAWN_ARROW = re.compile(r"(?:-*>|❱) +(\d{1,9}) [ │]*+(.*)")


def as_python_prints(text: str) -> str:
    if "\\n" in text.partition(_HEADER)[2][:2]:
        text = text.replace("\\n", "\n").replace('\\"', '"').replace("\\'", "'")
    if "File &quot;" in text:
        text = html.unescape(text)
    text = re.sub(r"File “([^”\n]{1,400})”", r'File "\1"', _COLOUR.sub("", text).replace("\xa0", " "))
    text = re.sub(r"\r\r?\n|\r", "\n", text)
    if f"{_HEADER}\n\n" in text:
        text = text.replace("\n\n", "\n")
    lines = _without_margins(_fenced(text).split("\n"))
    lines = textwrap.dedent("\n".join(line.rstrip() for line in lines)).split("\n")
    if any(map(_PYTEST_ERROR.match, lines)):
        lines = _from_pytest(lines)
    elif any(map(_DRAWN_HEADER.match, lines)):
        lines = _from_drawn(_unwrapped(lines))
    elif _HEADER in lines and any(map(_PYTEST_BANNER.match, lines[: lines.index(_HEADER)])):
        lines = _from_native_pytest(lines)
    return "\n".join(line for line in _indented(lines) if not _EPILOGUE.match(line))


def _fenced(text: str) -> str:
    """Around a code block that holds the error, there are only its author's words."""
    parts = _FENCE.split(text)
    inside = "".join(parts[1::2])
    return inside if re.search(r"Error\b|error:|Traceback|Check failed|fault", inside) else "".join(parts)


def _without_margins(lines: list[str]) -> list[str]:
    """A margin is what most lines begin with, or what both of a traceback's first two lines do."""
    for _ in range(4):
        filled = [line for line in lines if line.strip()]
        margin = _traceback_margin(lines)
        if not margin and 4 * sum(bool(_MARGIN.match(line)) for line in filled) <= 3 * len(filled):
            break
        found = [(margin or _MARGIN).match(line) for line in lines]
        # Outside a quotation or an indented block, too, there are only the author's words.
        quoted = all(not match[0].strip(" >") for match in found if match)
        lines = [
            line[match.end() :] if match else "" if quoted else line
            for line, match in zip(lines, found, strict=True)
        ]
    return lines


def _traceback_margin(lines: list[str]) -> re.Pattern[str] | None:
    """Finds a margin such as `web-1  | ` or `#12 3.45 `, with any other numbers."""
    for line, following in pairwise(lines):
        prefix, header, _ = line.partition(_HEADER)
        if header and 0 < len(prefix) < 300:
            words = (re.escape(word) for word in re.split(r"\d+", prefix.rstrip(" ")))
            spaces = len(prefix) - len(prefix.rstrip(" "))
            margin = re.compile(r"\d++".join(words) + rf"(?: {{{spaces}}}| *$)")
            return margin if margin.match(following) and not _ERROR_LINE.match(prefix) else None
        if header:
            break
    return None


def _frame(file: str, line: str, source: str) -> list[str]:
    # With ./, a relative path reads like any other.
    place = f'  File "{file if file.startswith("/") else "./" + file}", line {line}, in _'
    return [place, f"    {source}"] if source.strip("? ") else [place]


def _from_pytest(lines: list[str]) -> list[str]:
    """Rewrites pytest's first failure. In the long form, a frame's place follows its source and its error."""
    first = next(index for index, line in enumerate(lines) if _PYTEST_ERROR.match(line))
    start = max((i + 1 for i, line in enumerate(lines[:first]) if _PYTEST_BANNER.match(line)), default=0)
    end = next((i for i in range(first, len(lines)) if _PYTEST_BANNER.match(lines[i])), len(lines))
    stack: list[str] = []
    error: list[str] = []
    printed, source, section = [], "", ""
    for line, following in pairwise([*lines[start:end], ""]):
        if heading := _PYTEST_SECTION.match(line):
            section = heading[1]
        elif section:
            printed += [] if section == "log" else [line]
        elif _CHAIN.match(line):
            stack, error = [], []
        elif line == "E" or _PYTEST_ERROR.match(line):
            error.append(line[1:])
        elif line.startswith(">"):
            source = line[1:].strip()
        elif place := _PYTEST_PLACE.match(line):
            stack += _frame(place[1], place[2], following.strip() if place[3] else source)
            source = ""
    text = textwrap.dedent("\n".join(error))
    return [
        *printed,
        _HEADER,
        *stack,
        *(f"AssertionError: {text}" if text[:7] == "assert " else text).split("\n"),
    ]


def _from_native_pytest(lines: list[str]) -> list[str]:
    """With --tb=native, a failure is Python's own traceback, followed by what the test printed."""
    failure = list(takewhile(lambda line: not _PYTEST_BANNER.match(line), lines[lines.index(_HEADER) :]))
    end = next((i for i, line in enumerate(failure) if _PYTEST_SECTION.match(line)), len(failure))
    return [*(line for line in failure[end:] if not _PYTEST_SECTION.match(line)), *failure[:end]]


def _unwrapped(lines: list[str]) -> list[str]:
    """Rich breaks a long path in its box, and a long C++ frame below it."""
    joined = [""]
    for line in lines:
        last = joined[-1]
        if last.startswith("│ /") and line.startswith("│") and not _DRAWN_PLACE.match(last.strip("│ ")):
            joined[-1] = last.rstrip("│ ") + line.strip("│ ")
        elif _NATIVE_FRAME.match(last) and line[:1].strip() and not _NATIVE_MESSAGE.match(line):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined[1:]


def _from_drawn(lines: list[str]) -> list[str]:
    """Each frame is a place, and then lines of source, of which one has an arrow."""
    rewritten: list[str] = []
    inside, file = False, ""
    for whole in lines:
        line = whole.strip("│ ") if whole.startswith("│") else whole
        if _DRAWN_HEADER.match(line):
            inside = True
            rewritten.append(_HEADER)
        elif not inside:
            rewritten += [line] if line.strip("-") or not line else []
        elif place := _DRAWN_PLACE.match(line):
            # Until a line of source follows, all that is known is the file.
            file = place["file"] or "cell.py"
            rewritten += _frame(file, "0", "")
        elif arrow := _DRAWN_ARROW.match(line):
            rewritten[-1:] = _frame(file, *arrow.groups())
        elif line == whole and re.match(r"[A-Za-z_][\w.]{0,120}+(?::|$)", line):
            inside = False
            rewritten.append(line)
    return rewritten


def _indented(lines: list[str]) -> list[str]:
    """Markdown drops the indents of a traceback that has no fence."""
    restored, after_place = [], False
    for line in lines:
        is_place = line.startswith('File "')
        is_source = after_place and line and not _ERROR_LINE.match(line)
        restored.append(f"  {line}" if is_place else f"    {line}" if is_source else line)
        after_place = is_place or bool(is_source and not line.startswith(("Traceback", "During")))
    return restored
