# SPDX-License-Identifier: MIT
"""uvicorn, whose `receive` and `send` are cheaper to run confined than to step out for."""

from types import ModuleType
from typing import Any

from .._work.asgi import confinable_cycles
from .._work.confinement import OUTSIDE, run_as
from .wrapping import replacing_for_work


def follow(module: ModuleType) -> None:
    """They use only the client's connection and the log, until they start a pipelined request."""
    protocol = module.HttpToolsProtocol
    # With any other version of uvicorn, the middleware steps out as it does for every server.
    if original := getattr(protocol, "_start_asgi_task", None):

        @replacing_for_work(protocol, "_start_asgi_task")
        def start_unconfined(*args: Any, **kwargs: Any) -> Any:
            return run_as(OUTSIDE, original, *args, **kwargs)

        confinable_cycles.add(module.RequestResponseCycle)
