# SPDX-License-Identifier: MIT
"""Logs each distinct violation under confine() once, on the logger `threadbox`."""

import atexit
import collections
import faulthandler
import functools
import logging
import signal

from .._native import keep_stacks, open_stack_file, run_as
from .._portable.violation import Violation
from .report import flushers, listeners
from .wording import Taken

# The kernel ignores this signal by default, so it harms no program that has dropped the handler.
STACK_SIGNAL = signal.SIGURG

logger = logging.getLogger("threadbox")

# The library has a fixed number of identities, which bounds this and the queue.
_logged: dict[int, Violation] = {}
_unlogged: collections.deque[tuple[Violation, bool]] = collections.deque()


class _Losses:
    count = 0
    is_logged = False


@functools.cache
def log_violations() -> None:
    listeners.append(_note)
    flushers.append(_flush)
    atexit.register(_log_counts)
    if (descriptor := open_stack_file(STACK_SIGNAL)) is not None:
        faulthandler.register(STACK_SIGNAL, descriptor, all_threads=False)
        keep_stacks(STACK_SIGNAL)


def _note(violation: Violation, taken: Taken) -> None:
    if not taken.is_in_work:
        return
    _Losses.count += taken.lost
    first = _logged.setdefault(taken.identity, violation)
    first.count = max(first.count, violation.count)
    if first is violation:
        _unlogged.append((violation, bool(taken.stands_for_more)))


def _flush() -> None:
    if _unlogged or (_Losses.count and not _Losses.is_logged):
        run_as((), _log_new)


def _log_new() -> None:
    while _unlogged:
        try:
            violation, stands_for_more = _unlogged.popleft()
        except IndexError:  # Another thread has taken it.
            break
        more = "; further targets for this promise are only counted" if stands_for_more else ""
        _log(logging.WARNING, violation, "%s%s", str(violation), more)
    if _Losses.count and not _Losses.is_logged:
        _Losses.is_logged = True
        logger.warning(
            "%d violations came too fast to be kept: cure those above, and run again to see them",
            _Losses.count,
        )


def _log_counts() -> None:
    for violation in list(_logged.values()):
        if violation.count > 1:
            _log(logging.INFO, violation, "%d times: %s", violation.count, str(violation))


def _log(level: int, violation: Violation, message: str, *args: object) -> None:
    """The record has the application's line in place of this one."""
    if logger.isEnabledFor(level):
        place = violation.filename or "(unknown file)", violation.lineno or 0
        extra = {"violation": violation}
        logger.handle(
            logger.makeRecord(logger.name, level, *place, message, args, None, None, extra)
        )
