# SPDX-License-Identifier: MIT
"""The passage of text and errors to and from libthreadbox."""

import errno as codes
import os
from collections.abc import Mapping

from .._portable.errors import ArgumentError, PolicyError, ThreadboxError, UnavailableError
from ._ffi import ffi, lib

KINDS: Mapping[int, type[ThreadboxError]] = {
    codes.EINVAL: PolicyError,
    codes.ENOSYS: UnavailableError,
    codes.ENOENT: UnavailableError,
    codes.EOPNOTSUPP: UnavailableError,
}


def last_error() -> ThreadboxError:
    """The failure of the calling thread's last call into the library."""
    code = ffi.errno
    return error_for(code, ffi.string(lib.threadbox_error()))


def error_for(
    code: int,
    text: bytes,
    # These are arguments because the interpreter empties modules before its last finalizers run.
    kinds: Mapping[int, type[ThreadboxError]] = KINDS,
    other: type[ThreadboxError] = ThreadboxError,
) -> ThreadboxError:
    return kinds.get(code, other)(text.decode(errors="replace"), code)


def from_c(text: object) -> str:
    raw: bytes = ffi.string(text)
    return raw.decode(errors="replace")


def to_c(what: str, text: object) -> bytes:
    if not isinstance(text, str | bytes | os.PathLike):
        raise ArgumentError(f"{what} must be a string, not {text!r}")
    try:
        raw = os.fsencode(text)
    except UnicodeError as error:
        raise PolicyError(f"{what} {text!r} cannot be encoded: {error}") from None
    if b"\0" in raw:
        raise PolicyError(f"{what} {text!r} holds a NUL character: remove it")
    return raw
