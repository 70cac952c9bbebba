# SPDX-License-Identifier: MIT
"""The one cache of compiled policies, for calls that spell out their promises each time."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from .policy import Name, Policy

T = TypeVar("T")

CACHED_POLICIES = 64
# Rules are never cached, because a path or a host name may mean something else next time.
CACHED_OPTIONS = frozenset({"on_violation", "inherit", "baseline", "check_peers"})


def cached(
    make: Callable[[str | Policy, Name, bool, Mapping[str, Any]], T],
    promises: str | Policy,
    debug: Name,
    complain: bool,
    options: Mapping[str, Any],
    standard_sockets: int | None = None,
) -> T:
    """Call `make`, which returns a policy or its scope, unless an earlier result will do.

    A policy exempts the sockets that are the standard streams when it is compiled. A caller that
    passes their identity in `standard_sockets` gets another policy once they change.
    """
    if type(promises) is str and CACHED_OPTIONS.issuperset(options):
        try:
            return _remembered(make, standard_sockets, promises, debug, complain, **options)  # type: ignore[no-any-return]
        except TypeError:
            pass  # An argument cannot be hashed, and `make` says what is wrong with it.
    return make(promises, debug, complain, options)


@functools.lru_cache(CACHED_POLICIES, typed=True)
def _remembered(
    make: Any, _sockets: int | None, promises: str, debug: Name, complain: bool, /, **options: Any
) -> Any:
    return make(promises, debug, complain, options)
