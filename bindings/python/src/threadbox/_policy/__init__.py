# SPDX-License-Identifier: MIT
"""Policies, and the arguments that describe them."""

from .cache import cached
from .policy import Entry, Name, Options, Policy, as_policy, give_warnings, is_off, settings_of

__all__ = [
    "Entry",
    "Name",
    "Options",
    "Policy",
    "as_policy",
    "cached",
    "give_warnings",
    "is_off",
    "settings_of",
]
