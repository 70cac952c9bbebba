# SPDX-License-Identifier: MIT
"""One call on another thread, as its caller sees it."""

import contextvars
import sys
import warnings
from collections.abc import Callable
from typing import Any

from .._native import NativeCall, current_confinement
from .._policy import Policy
from .._violations.report import conclude
from .interrupt import Interruption

# The pause between attempts to wake a function doubles, so that C code that restarts its wait
# after each signal still comes to an end.
FIRST_PAUSE_SECONDS = 0.005
LAST_PAUSE_SECONDS = 3600.0
# A function that cannot be woken has about this long to run Python code by itself.
PATIENCE_SECONDS = 1.0

# The call that each thread is waiting for, which leads from an outer call to those inside it.
_awaited: dict[int, "Call"] = {}


class Call:
    """A subclass says how the thread is started and awaited."""

    _result: Any = None
    _error: BaseException | None = None

    def __init__(
        self,
        policy: Policy,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        self.native = NativeCall()
        self._policy = policy
        self._context = contextvars.copy_context()
        self._work: tuple[Any, ...] = (function, args, kwargs)

    def start_and_wait(self) -> None:
        raise NotImplementedError

    def wait(self, seconds: float | None) -> None:
        """Wait again after an interruption, until the call has ended or the time is up."""
        raise NotImplementedError

    def send(self, interruption: Interruption) -> bool:
        """Try to raise it in the function. False means that the function cannot be woken."""
        return interruption.send(self.native)

    def run_confined(self) -> None:
        """The new thread calls this."""
        try:
            self._result = self._context.run(self.native.run, self._policy._address, *self._work)
        except BaseException as error:
            self._error = error

    def make(self) -> Any:
        """Make the call. An exception that reaches the waiting caller goes to the function."""
        interruption, caller = None, self.native.caller
        try:
            _awaited[caller] = self
            try:
                self.start_and_wait()
            except BaseException as error:
                interruption = Interruption(error)
            while interruption:
                try:
                    self._pass_on(interruption)
                    interruption = None
                except BaseException as error:
                    interruption = Interruption(error)
            if self.native.violations:
                conclude(self.native.violations, current_confinement(), None, self._error)
            if self._error is not None:
                raise self._error
            return self._result
        finally:
            # A traceback leads back to this object, and a cycle would keep the call's files open.
            self._result = self._error = None
            self._work = ()
            _awaited.pop(caller, None)

    def _pass_on(self, interruption: Interruption) -> None:
        """Wait for the function to unwind. If it never gets the exception, the caller does."""
        self.native.cancel(None)
        # No other thread runs during shutdown, when greenlet throws into those that still wait.
        if self.native.started and not sys.is_finalizing():
            if not self._deliver(interruption):
                self._error = interruption.peek()
                return
            self.wait(None)
        if interruption.is_pending:
            self._error = interruption.take()

    def _deliver(self, interruption: Interruption) -> bool:
        pause = FIRST_PAUSE_SECONDS
        while interruption.is_pending and self.native.running:
            if not self._innermost().send(interruption) and pause > PATIENCE_SECONDS / 2:
                _warn_of_abandoning()
                return False
            self.wait(pause)
            pause = min(pause * 2, LAST_PAUSE_SECONDS)
        return True

    def _innermost(self) -> "Call":
        inner = _awaited.get(self.native.thread)
        return inner._innermost() if inner and inner.native.running else self


def _warn_of_abandoning() -> None:
    # Under `-W error`, warn() would raise, and that would count as another interruption.
    warnings.showwarning(
        "a sandboxed function is blocked, and threadbox cannot wake it on this Python or has no "
        "free real-time signal: it will unwind only when the blocking call returns",
        RuntimeWarning,
        __file__,
        0,
    )
