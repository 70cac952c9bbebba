# SPDX-License-Identifier: MIT
"""Carries a confinement to a process that did not inherit it, such as a pool's worker."""

import functools
from typing import Any

from .._native import memory_file
from .._policy import Policy
from .._work.confinement import Confinement, inherited, run_within
from .._work.policy import WorkPolicy
from .._workers import has_workers
from . import follow_libraries
from .wrapping import Function

CACHED_POLICIES = 64


def portable(confinement: Confinement, function: Function) -> Function:
    """Return a function that can be pickled, and that enters the same policies when called."""
    texts = tuple(layer.policy.text for layer in confinement)
    return functools.partial(_call, texts, function) if texts else function


def not_in(held: Confinement, confinement: Confinement) -> Confinement:
    """Leave out the policies that the other process has inherited."""
    policies = {layer.policy for layer in inherited(held)}
    return tuple(layer for layer in confinement if layer.policy not in policies)


def _call(texts: tuple[bytes, ...], function: Function, /, *args: Any, **kwargs: Any) -> Any:
    follow_libraries()
    confinement = tuple(layer for text in texts for layer in _read(text).begin())
    return run_within(confinement, function, *args, **kwargs)


@functools.lru_cache(CACHED_POLICIES)
def _read(text: bytes) -> WorkPolicy:
    # The compat backend does without this default, but would refuse it as a file's own option.
    if has_workers():
        text = text.replace(b"\ncheck_peers = true\n", b"\n")
    with memory_file() as file:
        file.write(text)
        file.flush()
        return WorkPolicy(Policy.load(f"/proc/self/fd/{file.fileno()}"))
