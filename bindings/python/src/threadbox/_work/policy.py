# SPDX-License-Identifier: MIT
"""A policy for pieces of work, and the start of each piece."""

import functools
import sys
from collections.abc import Callable

from .._baseline import refresh_baseline
from .._native import lib, new_confinement
from .._policy import Policy
from .confinement import Confinement

# Each of these raises if the calling thread runs under a scheduler that cannot be followed.
scheduler_checks: list[Callable[[], None]] = []


class WorkPolicy(Policy):
    """A copy of a policy that has confine()'s defaults. It is not compiled yet."""

    def __init__(self, policy: Policy) -> None:
        self._own(lib.threadbox_policy_for_work(policy._handle), repr(policy))

    @functools.cached_property
    def text(self) -> bytes:
        return self._text()

    @functools.cached_property
    def is_inherited(self) -> bool:
        return self.has("inherit")

    def has(self, option: str) -> bool:
        return f"{option} = true".encode() in self.text.splitlines()

    def begin(self) -> Confinement:
        """Return the confinement of a new piece of work, which is not yet entered."""
        try:
            refresh_baseline()
        except Exception:
            # At shutdown the import system may be gone. Asking first would slow every request.
            if not sys.is_finalizing():
                raise
        for check in scheduler_checks:
            check()
        return new_confinement(self, self._address)
