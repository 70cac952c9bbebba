# SPDX-License-Identifier: MIT
"""Running each step of a coroutine or generator in a sandbox, and nothing between its steps."""

from .returned import confine_result
from .steps import LAZY, Runner, Steps, stepwise

__all__ = ["LAZY", "Runner", "Steps", "confine_result", "stepwise"]
