# SPDX-License-Identifier: MIT
"""What is to run in each child, and what its policy asks of the processes around it."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from .._native import memory_file
from .._policy import Policy
from .._sandbox.calls import backend
from .limits import Limits

# Under compat these need no supervisor. A read rule needs one only beside a write rule.
UNSUPERVISED_RULES = frozenset({"read", "execute"})


class Plan(NamedTuple):
    function: Callable[..., Any]
    policy: Policy
    limits: Limits

    @property
    def mode(self) -> str:
        options = dict(self.policy._entries())
        is_complaining = options.get("complain") == "true"
        return "complain" if is_complaining else options.get("on_violation", "kill")

    @property
    def needs_namespace(self) -> bool:
        return "proc" in self.policy.promises

    @property
    def needs_supervisor(self) -> bool:
        return backend() == "compat" and (
            self.mode == "complain" or not UNSUPERVISED_RULES.issuperset(self.policy.rules)
        )

    @property
    def can_confine_early(self) -> bool:
        """Some rules depend on which files exist as the sandbox is entered."""
        rules = self.policy.rules
        by_name = backend() == "compat" and not all(map(os.path.exists, rules.get("read", ())))
        return not by_name and "tmp" not in rules


def policy_from(text: bytes) -> Policy:
    with memory_file() as file:
        file.write(text)
        file.flush()
        return Policy.load(f"/proc/self/fd/{file.fileno()}")
