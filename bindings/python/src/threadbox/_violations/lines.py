# SPDX-License-Identifier: MIT
"""Finding the application's line of code for a violation."""

import os
import sys
from collections.abc import Iterator
from types import FrameType, TracebackType

Line = tuple[str, int]

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_INSTALLED = ("/site-packages/", "/dist-packages/")


def application_line(stack: bytes, error: BaseException | None) -> Line | None:
    """`stack` is what faulthandler wrote as the violation happened, and may be empty."""
    inside = list(_lines_in_text(stack)) or _lines_in(error.__traceback__ if error else None)
    if not inside and error is None:
        return None
    # A worker's stack, and a traceback, end at the confined call. Its callers are on this thread.
    lines = [line for line in (*inside, *_callers(sys._getframe())) if not _is_plumbing(line[0])]
    own = [line for line in lines if not _is_installed(line[0])]
    return next(iter(own or lines), None)


def _lines_in_text(stack: bytes) -> Iterator[Line]:
    for text in stack.splitlines():
        name, _, rest = text.removeprefix(b'  File "').rpartition(b'", line ')
        number = rest.partition(b" ")[0]
        if name and number.isdigit():
            yield name.decode("unicode_escape", "replace"), int(number)


def _lines_in(traceback: TracebackType | None) -> list[Line]:
    lines = []
    while traceback:
        lines.append((traceback.tb_frame.f_code.co_filename, traceback.tb_lineno))
        traceback = traceback.tb_next
    return lines[::-1]


def _callers(frame: FrameType | None) -> Iterator[Line]:
    while frame:
        yield frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back


def _is_plumbing(filename: str) -> bool:
    is_standard = filename.startswith(_STANDARD_LIBRARY) and not _is_installed(filename)
    return is_standard or filename.startswith((_PACKAGE, "<frozen "))


def _is_installed(filename: str) -> bool:
    """A launcher such as gunicorn's lies beside the interpreter."""
    is_launcher = os.path.dirname(filename) == os.path.dirname(sys.executable or "/")
    return is_launcher or any(part in filename for part in _INSTALLED)
