# SPDX-License-Identifier: MIT
"""The one cache of compiled policies, for calls that spell out their promises each time."""

import functools
from collections.abc import Mapping
from typing import Any

from .policy import Name, Policy, as_policy

CACHED_POLICIES = 64
# Rules are never cached, because a path or a host name may mean something else next time.
CACHED_OPTIONS = frozenset({"on_violation", "inherit", "baseline"})


def cached_policy(
    promises: str | Policy,
    debug: Name,
    complain: bool,
    options: Mapping[str, Any],
    standard_sockets: int | None = None,
) -> Policy:
    """Work like as_policy(), but return the same Policy for the same arguments where that is safe.

    A policy exempts the sockets that are the standard streams when it is compiled. A caller that
    passes their identity in `standard_sockets` gets another policy once they change.
    """
    if type(promises) is str and CACHED_OPTIONS.issuperset(options):
        try:
            return _cached(standard_sockets, promises, debug, complain, **options)
        except TypeError:
            pass  # An argument cannot be hashed, and as_policy() says what is wrong with it.
    return as_policy(promises, debug, complain, options)


@functools.lru_cache(CACHED_POLICIES, typed=True)
def _cached(
    _standard_sockets: int | None, promises: str, debug: Name, complain: bool, /, **options: Any
) -> Policy:
    return as_policy(promises, debug, complain, options)
