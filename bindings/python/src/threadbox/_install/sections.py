# SPDX-License-Identifier: MIT
"""The sections of a policy file."""

import functools
import os
import weakref
from collections.abc import Callable
from typing import Any

from .._confine.decorator import confine_function
from .._native import ffi, is_in_force, lib
from .._native.errors import last_error, to_c
from .._policy import Entry, Policy, give_warnings
from .._portable.errors import PolicyError
from .._violations import wording
from .._work.policy import WorkPolicy

# Threadbox calls these to enter a sandbox, so confining one would never end.
NEEDED_PACKAGES = frozenset(
    {"abc", "asyncio", "builtins", "collections", "contextlib", "contextvars", "functools"}
    | {"genericpath", "importlib", "inspect", "logging", "os", "posixpath", "re", "signal", "sys"}
    | {"threadbox", "threading", "types", "weakref", "wrapt"}
)


class Section:
    def __init__(self, name: str, policy: Policy, file: str, line: int) -> None:
        self._place = f"{file}:{line}: [{name}]"
        self.module, colon, self.member = name.partition(":")
        words = [*self.module.split("."), *(self.member.split(".") if colon else ())]
        if not all(map(str.isidentifier, words)):
            raise self.error("is no name of code: write [package] or [module:function]")
        if not self.member and words[0] in NEEDED_PACKAGES:
            raise self.error(
                "is a package that Threadbox itself needs: confine the code that uses it"
            )
        self.policy = WorkPolicy(policy)
        # The policy itself is compiled on first use, by when a test runner may have spared kills.
        WorkPolicy(policy)._compile()
        wording.sections[self.policy.name or ""] = f"[{name}] in {file}"
        self.is_in_force = functools.partial(is_in_force, self.policy._address)
        self.has_warned = False
        # These functions have this section's sandbox already.
        self.functions: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()
        # A compiled function has one proxy, whichever modules name it, or pickle would refuse it.
        self.proxies: dict[int, object] = {}

    def covers(self, module: str) -> bool:
        return module == self.module or (not self.member and module.startswith(f"{self.module}."))

    def confine(self, function: Callable[..., Any], model: object = None) -> Callable[..., Any]:
        return confine_function(self.policy, function, model)

    def error(self, text: str) -> PolicyError:
        return PolicyError(f"{self._place} {text}")


def load_sections(path: Entry) -> list[Section]:
    first = lib.threadbox_sections_load(to_c("the policy file's path", path))
    if not first:
        raise last_error()
    sections, each, file = [], first, os.fsdecode(path)
    try:
        while each:
            name, policy = os.fsdecode(ffi.string(each.name)), Policy.__new__(Policy)
            policy._own(lib.threadbox_policy_copy(each.policy), f"Policy.load({file!r}, {name!r})")
            give_warnings(each.policy)
            sections.append(Section(name, policy, file, each.line))
            each = each.next
    finally:
        lib.threadbox_sections_free(first)
    return sections
