# SPDX-License-Identifier: MIT
"""Carrying an exception from a child to its caller. All of its parts are untrusted."""

import builtins
import traceback
from contextlib import suppress
from typing import Any

from .._portable.errors import IsolationError
from .._violations.report import last_violation
from .plain import NotPlain

MAX_MESSAGE, MAX_TRACEBACK, MAX_ARGUMENTS = 4096, 32768, 8
# The others would end the caller, or one of its loops, as if all were well.
BUILT_IN = {
    name: kind
    for name, kind in vars(builtins).items()
    if isinstance(kind, type)
    and issubclass(kind, Exception)
    and kind.__module__ == "builtins"
    and not issubclass(kind, StopIteration | StopAsyncIteration)
}


class ChildTraceback(Exception):
    """As the cause of an exception, this shows where in the child it was raised."""

    __module__ = "threadbox"


def printable(text: str, limit: int = MAX_MESSAGE) -> str:
    """The result can neither forge a line of a log nor steer a terminal."""
    escaped = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[:limit])
    return escaped + "..." * (len(text) > limit)


def _is_simple(value: object) -> bool:
    if type(value) is int:
        return value.bit_length() < 64
    if type(value) is str or type(value) is bytes:
        return len(value) <= MAX_MESSAGE
    return value is None or type(value) in (bool, float)


def describe(error: BaseException) -> tuple[object, ...]:
    """The child calls this."""
    kind = type(error)
    name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    message, args = "", error.args
    with suppress(Exception):
        message = str(error)[: MAX_MESSAGE + 1]
    if isinstance(error, OSError) and error.filename is not None:
        args = (error.errno, error.strerror, error.filename, None, error.filename2)
    elif isinstance(error, UnicodeDecodeError | UnicodeEncodeError):
        # The text may be a whole file, so a long one is cut to start where the trouble does.
        cut = error.start if len(error.object) > MAX_MESSAGE else 0
        part = error.object[cut : cut + MAX_MESSAGE]
        args = (error.encoding, part, error.start - cut, error.end - cut, error.reason)
    if len(args) > MAX_ARGUMENTS or not all(map(_is_simple, args)):
        args = (message[:MAX_MESSAGE],)
    # The first frame is the one that called the function.
    frames = error.__traceback__ and error.__traceback__.tb_next
    text = "".join(traceback.format_exception(kind, error, frames))
    violation = last_violation()
    return name, message, text[-MAX_TRACEBACK:], args, str(violation or "")


def rebuild(function: str, described: Any) -> Exception:
    """The caller calls this with whatever plain data the child has sent."""
    if type(described) is not tuple or [*map(type, described)] != [str, str, str, tuple, str]:
        raise NotPlain("it is malformed")
    name, message, text, args, violation = described
    if len(args) > MAX_ARGUMENTS or not all(map(_is_simple, args)):
        raise NotPlain("it is malformed")
    error = _built_in(name, args)
    if error is None:
        name = printable(name, 200)
        error = IsolationError(
            f"{function} raised {name}: {printable(message)} (to tell it from other errors, catch "
            "it inside the function, or look at this one's `raised`)"
        )
        error.raised = name
        if name == "SystemExit" and args and type(args[0]) is int:
            error.exit_code = args[0]
    lines = text[-MAX_TRACEBACK:].rstrip("\n").split("\n")
    error.__cause__ = ChildTraceback("".join(f"\n| {printable(line)}" for line in lines))
    if violation:
        error.__notes__ = [f"threadbox: {printable(violation)}"]
    return error


def _built_in(name: str, args: tuple[Any, ...]) -> Exception | None:
    kind = BUILT_IN.get(name)
    if kind is None:
        return None
    safe = [printable(each) if type(each) is str else each for each in args]
    # These arguments are shown only through repr(), or not at all, so they can stay exact.
    if kind is KeyError:
        safe = list(args)
    elif issubclass(kind, OSError):
        safe[2:] = args[2:]
    elif issubclass(kind, SyntaxError):
        # A second argument would name a file, which printing the error could read.
        del safe[1:]
    try:
        error = kind(*safe)
    except (TypeError, ValueError, OverflowError):
        return None
    if isinstance(error, UnicodeDecodeError | UnicodeEncodeError):
        error.object = args[1]
    if isinstance(error, UnicodeDecodeError | UnicodeEncodeError | UnicodeTranslateError):
        # Some versions of Python print such an error without checking its position.
        return error if 0 <= error.start < len(error.object) else None
    return error
