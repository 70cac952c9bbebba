# SPDX-License-Identifier: MIT
"""What happens to a violation. csrc/violations/notice.c calls collect() and conclude()."""

import contextvars
import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .._native import Layer, current_confinement, on_violations, take_violations
from .._portable.violation import Violation
from .lines import application_line
from .wording import Taken, as_violation

# A piece of work remembers this many, and an exception gets a note on each.
REMEMBERED = 5

# Each is called with every violation. It must not log, wait or raise.
listeners: list[Callable[[Violation, Taken], None]] = []
# Each is called afterwards, where it can log.
flushers: list[Callable[[], None]] = []

_latest: contextvars.ContextVar[Violation] = contextvars.ContextVar("threadbox.violation")
_order = itertools.count()


def last_violation() -> Violation | None:
    """The latest violation of the calling code, or of a confined call that it has made."""
    confinement = current_confinement()
    if taken := take_violations():
        conclude(taken, confinement, None, None)
    # A server's thread keeps its context from one request to the next, and a layer does not.
    return _newest(_violations_of(confinement)) if confinement else _latest.get(None)


def collect(
    taken: list[Any], layers: tuple[Layer, ...], error: BaseException | None = None
) -> list[Violation]:
    """Give each violation to the pieces of work that were running, and to the listeners."""
    violations = []
    for each in map(Taken._make, taken):
        violation = as_violation(each)
        violation._order = next(_order)
        # A traceback says where the last violation was, unless the code has swallowed that one.
        raised = error if each.refused and each[:] == taken[-1] else None
        if line := application_line(each.stack, raised):
            violation.filename, violation.lineno = line
        for listen in listeners:
            listen(violation, each)
        violations.append(violation)
    for layer in layers:
        layer.violations = _merged(layer.violations or (), violations)
    return violations


def conclude(
    taken: list[Any] | None,
    in_force: tuple[Layer, ...],
    own: tuple[Layer, ...] | None,
    error: BaseException | None,
) -> None:
    """Confined code has ended or paused. The arguments are those of struct ending, in C."""
    violations = collect(taken, (*in_force, *(own or ())), error) if taken else []
    if own:
        violations = _violations_of(own)
    if latest := _newest([*violations, *filter(None, [_latest.get(None)])]):
        _latest.set(latest)
    if isinstance(error, Exception) and not isinstance(error, StopIteration | StopAsyncIteration):
        _add_notes(error, violations[-REMEMBERED:])
    for flush in flushers:
        flush()


def _merged(earlier: tuple[Violation, ...], new: list[Violation]) -> tuple[Violation, ...]:
    """A violation that repeats takes the place of its earlier self."""
    latest = {str(each): each for each in (*earlier, *new)}
    return tuple(sorted(latest.values(), key=_order_of)[-REMEMBERED:])


def _violations_of(layers: tuple[Layer, ...]) -> list[Violation]:
    return sorted({each for layer in layers for each in layer.violations or ()}, key=_order_of)


def _order_of(violation: Violation) -> int:
    return violation._order


def _newest(violations: list[Violation]) -> Violation | None:
    return max(violations, key=_order_of, default=None)


def _add_notes(error: Exception, violations: list[Violation]) -> None:
    """Python 3.10 has no add_note(), and an exception's class may refuse new attributes."""
    notes = [f"threadbox: {each}" for each in violations if each.refused]
    earlier = getattr(error, "__notes__", [])
    # A program may raise one exception object again and again.
    if notes and isinstance(earlier, list) and len(earlier) < 2 * REMEMBERED:
        with suppress(AttributeError, TypeError):
            object.__setattr__(error, "__notes__", list(dict.fromkeys([*earlier, *notes])))


on_violations(collect, conclude)
