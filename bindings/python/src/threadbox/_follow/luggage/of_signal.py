# SPDX-License-Identifier: MIT
"""signal, some of whose functions work only on the main thread."""

import _signal  # type: ignore[import-not-found]
from types import ModuleType
from typing import Any

from ..._work.confinement import OUTSIDE, run_as
from ..wrapping import replacing


def pack(signal: ModuleType) -> None:
    # signal.signal() calls this one, after its own adapter has noted whose the handler is.
    _step_out_for(_signal, "signal")
    _step_out_for(signal, "set_wakeup_fd")


def _step_out_for(module: ModuleType, name: str) -> None:
    original = getattr(module, name)

    @replacing(module, name)
    def call(*args: Any, **kwargs: Any) -> Any:
        return run_as(OUTSIDE, original, *args, **kwargs)
