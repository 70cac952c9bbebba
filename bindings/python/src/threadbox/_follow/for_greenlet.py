# SPDX-License-Identifier: MIT
"""greenlet: at each switch, the thread takes on the confinement of the greenlet that runs next."""

import functools
from types import ModuleType
from typing import Any

from .._native import on_each_thread, on_switch
from .._work.confinement import Confinement


def follow(greenlet: ModuleType) -> None:
    # Each thread has a tracer of its own.
    on_each_thread(lambda: greenlet.settrace(functools.partial(on_switch, greenlet.gettrace())))


def start_under(greenlet: Any, confinement: Confinement) -> None:
    """Without this, a new greenlet takes the confinement of the one that first switches to it."""
    greenlet._threadbox_confinement = confinement
