# SPDX-License-Identifier: MIT
"""Puts what the library says of a violation in Python's terms."""

import os
from typing import NamedTuple

from .._portable.violation import Violation

# For each sandbox that install() has made, this says where its section is.
sections: dict[str, str] = {}


class Taken(NamedTuple):
    """A struct threadbox_violation, and the stack that the thread had."""

    sandbox: bytes
    promise: bytes
    operation: bytes
    target: bytes
    cure: bytes
    phrase: bytes
    total: int
    identity: int
    lost: int
    refused: int
    cure_removes: int
    is_in_work: int
    is_first: int
    stands_for_more: int
    stack: bytes


def as_violation(taken: Taken) -> Violation:
    violation = Violation()
    violation.sandbox = os.fsdecode(taken.sandbox) or None
    violation.promise = taken.promise.decode() or None
    violation.operation = taken.operation.decode()
    violation._phrase = taken.phrase.decode()
    violation.target = os.fsdecode(taken.target) or None
    violation.refused = bool(taken.refused)
    violation.count = taken.total
    option, _, value = os.fsdecode(taken.cure).partition(" = ")
    argument = _as_argument(option, value) if option else None
    violation.cure = f"remove {argument}" if taken.cure_removes else argument
    violation._advice = _advice(violation, option, value, bool(taken.cure_removes))
    return violation


def _as_argument(option: str, value: str) -> str:
    if option == "promises":
        return repr(value)
    return "tmp=True" if option == "tmp" else f"{option}={[value]!r}"


def _advice(violation: Violation, option: str, value: str, removes: bool) -> str:
    if not option:
        return "its rules forbid that" if violation.promise else "no sandbox allows that"
    section = sections.get(violation.sandbox or "")
    if option == "promises":
        whose = f"the promises of {section}" if section else "its promises"
        return f"to allow it, add {value!r} to {whose}"
    if not section:
        return f"to allow it, {violation.cure if removes else f'add {violation.cure}'}"
    line = repr(f"{option} = {value}")
    change = f"remove the line {line} from" if removes else f"add the line {line} to"
    return f"to allow it, {change} {section}"
