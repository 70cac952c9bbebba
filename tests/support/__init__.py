# SPDX-License-Identifier: MIT
"""Helpers that the pytest suites share."""

from pathlib import Path

from support.kernel_log import KernelLog
from support.process import Result, run, run_python
from support.server import free_port, serve

ROOT = Path(__file__).resolve().parents[2]

__all__ = ["ROOT", "KernelLog", "Result", "free_port", "run", "run_python", "serve"]
