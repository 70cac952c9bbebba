# SPDX-License-Identifier: MIT
"""What has to happen before any work is confined."""

import importlib
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress

from .._follow import follow_libraries
from .._policy import Name, Policy, as_policy, is_off
from .._portable.off import warn_that_it_is_off
from .._work.confinement import has_layers
from .._work.policy import WorkPolicy


def is_switched_off() -> bool:
    if off := is_off():
        warn_that_it_is_off()
    return off


def prepare() -> None:
    # tempfile chooses its directory once for the whole process, by trying to write in each. In a
    # sandbox it would choose one that only this sandbox may write, or blame a missing directory.
    if not has_layers():
        with suppress(FileNotFoundError):
            tempfile.gettempdir()
    follow_libraries()


def describe(
    promises: str | Policy, debug: Name, complain: bool, options: Mapping[str, object]
) -> Policy:
    """The policy that the arguments of confine() or of a middleware mean."""
    prepare()
    return as_policy(promises, debug, complain, options)


def for_work(policy: Policy, debug: Name, default_name: str) -> WorkPolicy:
    if debug in (None, True) and not policy.name:
        policy = as_policy(policy, default_name, False, {})
    return WorkPolicy(policy)


def django_setting(name: str) -> object:
    """The value of a setting, or None unless the program has set Django up."""
    registry = getattr(sys.modules.get("django.apps"), "apps", None)
    is_set_up = registry is not None and registry.ready
    return getattr(sys.modules["django.conf"].settings, name, None) if is_set_up else None


def load_application() -> None:
    """Django imports its views for the first request, and they may set up what no sandbox could."""
    if django_setting("ROOT_URLCONF"):
        _ = importlib.import_module("django.urls").get_resolver().url_patterns
