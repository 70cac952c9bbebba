# SPDX-License-Identifier: MIT
"""Putting in words why a child gave no result."""

import os
import re
import signal
from contextlib import suppress
from typing import Any

from .._portable.errors import IsolationError
from .._sandbox.calls import backend, current
from .plan import Plan
from .raised import printable

LINE = re.compile(
    rb"threadbox: (?:(\w+) promise|forbidden operation): denied .* operation=(\S+)"
    rb"(?: (?:address|path)=(\S+))?"
)
HOW_TO_SEE = "on_violation='deny' makes the operation raise instead, with a traceback"
MAY_BE_FROM_OUTSIDE = " (or from outside, as for lack of memory); `tbctl log` names it"
MAY_BE_A_THREAD = ". Many libraries start threads for large inputs, which needs 'threading'"


def limit_error(name: str, plan: Plan, outcome: str) -> IsolationError:
    option = outcome.replace("-", "_")
    limit = getattr(plan.limits, option)
    amount = f"{limit / 2**20:g} MiB" if option == "memory" else f"{limit:g} s"
    return IsolationError(
        f"{name} was stopped at its {option} limit of {amount}: reject this input, or raise "
        f"{option}=",
        outcome,
    )


def ending_error(name: str, plan: Plan, facts: dict[str, Any]) -> IsolationError:
    if facts.get("outcome"):
        return limit_error(name, plan, facts["outcome"])
    if "pid" not in facts:
        message = f"{name} lost its template process, which was killed or ran out of descriptors"
        return IsolationError(f"{message}: call it again", "signal")
    code = os.waitstatus_to_exitcode(facts["status"])
    if code >= 0:
        error = IsolationError(f"{name} exited with status {code}: have it return a value instead")
        error.exit_code = code
        return error
    has_module = backend() == "lsm"
    is_backends_signal = -code == (signal.SIGKILL if has_module else signal.SIGSYS)
    if "line" in facts or (is_backends_signal and plan.mode == "kill"):
        line = _logged_line(facts["pid"]) if has_module else facts.get("line", b"")
        error = IsolationError(f"{name} was killed {_violation(line, plan)}", "violation")
    else:
        error = IsolationError(
            f"{name} died of signal {-code} ({signal.strsignal(-code)}): reject this input",
            "signal",
        )
    error.signal = -code
    return error


def _violation(line: bytes, plan: Plan) -> str:
    if not (match := LINE.search(line)):
        doubt = MAY_BE_FROM_OUTSIDE if backend() == "lsm" else ""
        guess = "" if "threading" in plan.policy.promises else MAY_BE_A_THREAD
        return f"for a violation of its policy{doubt}: {HOW_TO_SEE}{guess}"
    promise, operation, target = (printable(os.fsdecode(each or b"")) for each in match.groups())
    cure = f"if it should be allowed, add {promise!r} to its promises" if promise else ""
    cure += ", or a rule" * bool(promise and target)
    return f"for a violation, {f'{operation} {target}'.strip()}: {cure or 'no sandbox allows that'}"


def _logged_line(pid: int) -> bytes:
    """The kernel's log is often for root alone, and opening it could be a violation too."""
    found = b""
    if current() is not None:
        return found
    with suppress(OSError):
        log = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        try:
            while line := os.read(log, 8192):
                if b" pid=%d " % pid in line and LINE.search(line):
                    found = line
        finally:
            os.close(log)
    return found
