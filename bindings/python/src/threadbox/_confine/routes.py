# SPDX-License-Identifier: MIT
"""Chooses the policy for a request by its path."""

import posixpath
import re
from collections.abc import Callable, Mapping

from .._native import retire_workers
from .._policy import Policy, as_policy
from .._portable.errors import ArgumentError, PolicyError
from .._work.confinement import Confinement, run_within
from .._work.policy import WorkPolicy
from .setup import for_work

RouteTable = Mapping[str, Policy | str]

# Frameworks disagree on these: Werkzeug drops leading slashes, and the `$` that ends a regular
# expression, as in Django's re_path(), also matches before a line break.
AMBIGUOUS = re.compile(r"//|/\.|\n|^(?!/)")
BAD_PREFIXES = {
    r"^(?!/)": "start it with /",
    r"//|/\.\.?(/|$)": "remove its empty, . and .. parts",
    r"[*<>{}]|/:": "a prefix has no wildcards or parameters, and covers all that is beneath it",
    r"[?#]": "only a request's path is matched, without its query",
    r"%[0-9A-Fa-f]{2}": "write it without percent-encoding",
    r"[\x00-\x1f\x7f\ud800-\udfff]|\s$": "remove its control characters and trailing blanks",
}


class Routes:
    def __init__(
        self,
        default: WorkPolicy,
        table: RouteTable | None,
        as_served: Callable[[str], str] = str,
    ) -> None:
        """`as_served` turns a prefix into the form in which the server gives paths."""
        if not isinstance(table, Mapping | None):
            raise ArgumentError(f"routes must map path prefixes to policies, not be {table!r}")
        self._default = default
        policies: dict[str, WorkPolicy] = {}
        for prefix, policy in (table or {}).items():
            directory = as_served(_checked(prefix).removesuffix("/") + "/")
            if directory in policies:
                raise PolicyError(f"routes has {prefix!r} with and without a final /: keep one")
            policies[directory] = _route_policy(prefix, policy)
        self._longest_first = sorted(policies.items(), key=lambda route: -len(route[0]))
        every_policy = (default, *policies.values())
        self.checks_peers = all(each.has("check_peers") for each in every_policy)
        for each in every_policy:
            _try_out(each)
        # A server may yet fork or change its user, which is best done with no other threads.
        retire_workers(False)

    def begin(self, path: str) -> Confinement:
        """A path that could be read in several ways gets only what all of its routes allow."""
        if not AMBIGUOUS.search(path):
            return self._policy_for(path).begin()
        tidied = re.sub("/+", "/", "/" + path.removesuffix("\n"))
        readings = (path or "/", tidied, posixpath.normpath(tidied))
        policies = dict.fromkeys(map(self._policy_for, readings))
        return tuple(layer for policy in policies for layer in policy.begin())

    def _policy_for(self, path: str) -> WorkPolicy:
        path += "/"
        for directory, policy in self._longest_first:
            if path.startswith(directory):
                return policy
        return self._default


def _checked(prefix: object) -> str:
    if not isinstance(prefix, str):
        raise ArgumentError(f"a route's prefix must be a string such as '/upload', not {prefix!r}")
    for pattern, cure in BAD_PREFIXES.items():
        if re.search(pattern, prefix):
            raise PolicyError(f"the route {prefix!r} is no path prefix: {cure}")
    return prefix


def _route_policy(prefix: str, policy: object) -> WorkPolicy:
    if not isinstance(policy, Policy | str):
        raise ArgumentError(f"the route {prefix!r} needs a Policy, not {policy!r}")
    name = prefix.encode()[:255].decode(errors="ignore")
    return for_work(as_policy(policy, None, False, {}), None, name)


def _try_out(policy: WorkPolicy) -> None:
    """Enter the policy once, so that a server that cannot be confined fails as it starts."""
    run_within(policy.begin(), bool)
