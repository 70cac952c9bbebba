# SPDX-License-Identifier: MIT
"""Running one call in a fresh confined thread."""

import contextvars
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from .._baseline import refresh_baseline
from .._native import call_in_scope, lib
from .._native.errors import last_error
from .._policy import Policy

R = TypeVar("R")


class ConfinedCall(threading.Thread):
    result: Any = None
    error: BaseException | None = None
    running = False

    def __init__(self, policy: Policy, call: Callable[[], object]) -> None:
        # The thread is a daemon, so that a call stuck after Ctrl-C cannot keep the program alive.
        super().__init__(name="threadbox", daemon=True)
        self.policy = policy
        self.call = call
        self.context = contextvars.copy_context()
        self.caller = threading.current_thread()

    @property
    def daemon(self) -> bool:  # type: ignore[override]
        """Report the caller's flag during the call, because new threads inherit this value."""
        return self.caller.daemon if self.running else True

    def run(self) -> None:
        try:
            self.running = True
            if lib.threadbox_policy_apply(self.policy._handle) < 0:
                raise last_error()
            self.result = self.context.run(self.call)
        except BaseException as error:
            self.error = error
        finally:
            self.running = False


def call_in_thread(
    policy: Policy, function: Callable[..., R], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> R:
    refresh_baseline()
    if not lib.threadbox_can_start_thread():
        in_place: R = call_in_scope(policy._address, function, args, kwargs)
        return in_place
    thread = ConfinedCall(policy, lambda: function(*args, **kwargs))
    try:
        thread.start()
        thread.join()
    except KeyboardInterrupt:
        if thread.running:
            lib.glue_interrupt(thread.ident)
        raise
    if thread.error is None:
        result: R = thread.result
        return result
    try:
        raise thread.error
    finally:
        # The traceback leads back to the thread; a cycle would keep the call's files open.
        thread.error = None
