# SPDX-License-Identifier: MIT
"""Policies, and the arguments that describe them."""

from .cache import cached
from .policy import Entry, Name, Options, Policy, as_policy, is_off

__all__ = ["Entry", "Name", "Options", "Policy", "as_policy", "cached", "is_off"]
