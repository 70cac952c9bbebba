# SPDX-License-Identifier: MIT
"""The calling thread's sandbox."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._baseline import refresh_baseline
from .._native import ffi, lib
from .._native.errors import from_c, last_error
from .._policy import Name, Options, Policy, as_policy, cached
from .._workers import has_workers, make_way_for_ceiling

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Sandbox(NamedTuple):
    """The combined effect of every layer that confines a thread."""

    promises: frozenset[str]
    name: str | None
    mode: str
    inherit: bool
    has_rules: bool
    layers: int
    scopes: int
    ceilings: int
    learning: bool


def permissions(
    promises: str | Policy, debug: Name = None, complain: bool = False, **options: Unpack[Options]
) -> None:
    """Confine the calling thread for good: `permissions("net rpath", "Login")`.

    `debug` names the sandbox in the log. With `complain` nothing is stopped, and
    each promise that the thread uses is logged. A later call can only narrow.
    """
    policy = cached(as_policy, promises, debug, complain, options, lib.glue_standard_sockets())
    refresh_baseline()
    if lib.threadbox_policy_apply(policy._handle) < 0:
        raise last_error()


def restrict_process(
    promises: str | Policy, debug: Name = None, complain: bool = False, **options: Unpack[Options]
) -> None:
    """Put a ceiling over every thread, running or future, and all descendants, for good."""
    policy = as_policy(promises, debug, complain, options)
    refresh_baseline()
    if has_workers():
        make_way_for_ceiling()
    if lib.threadbox_restrict_process(policy._handle) < 0:
        raise last_error()


def sandbox_ps() -> None:
    """Note in the kernel's log that this process will sandbox threads. Never required."""
    if lib.threadbox_sandbox_ps() < 0:
        raise last_error()


def current() -> Sandbox | None:
    """Describe the calling thread's sandbox, if it has one."""
    found = ffi.new("struct threadbox_sandbox *")
    if not lib.threadbox_current(found):
        return None
    return Sandbox(
        promises=frozenset(from_c(found.promises).split()),
        name=from_c(found.name) or None,
        mode=from_c(found.mode),
        inherit=found.inherit,
        has_rules=found.has_rules,
        layers=found.layers,
        scopes=found.scopes,
        ceilings=found.ceilings,
        learning=found.learning,
    )


def backend() -> str:
    """Name what enforces sandboxes on this kernel."""
    name = lib.threadbox_backend()
    if not name:
        raise last_error()
    return from_c(name)


def version() -> str:
    return from_c(lib.threadbox_version())
