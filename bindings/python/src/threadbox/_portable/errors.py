# SPDX-License-Identifier: MIT
"""Exceptions."""

import errno as codes


class ThreadboxError(Exception):
    """A sandbox could not be applied as asked, and nothing has changed.

    It is no OSError, so that `except OSError` cannot let code run on unconfined.
    """

    __module__ = "threadbox"

    def __init__(self, message: str, errno: int = codes.EINVAL) -> None:
        super().__init__(message)
        self.errno = errno


class PolicyError(ThreadboxError, ValueError):
    """A promise, name, option or rule is wrong."""

    __module__ = "threadbox"


class ArgumentError(ThreadboxError, TypeError):
    """An argument is of the wrong kind."""

    __module__ = "threadbox"


class UnavailableError(ThreadboxError):
    """This kernel cannot enforce it, or cannot be reached."""

    __module__ = "threadbox"


class IsolationError(ThreadboxError):
    """An isolated call gave no result. Unlike with other errors, the function may have run."""

    __module__ = "threadbox"

    signal: int | None = None
    """The signal that ended the child, unless a limit did."""
    exit_code: int | None = None
    """The status with which the function exited, instead of returning."""
    raised: str | None = None
    """The name of the function's exception, if that cannot come back as its own type."""

    def __init__(self, message: str, outcome: str = "exit") -> None:
        super().__init__(message, codes.ECHILD)
        self.outcome = outcome
