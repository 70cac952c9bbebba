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
