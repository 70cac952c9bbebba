# SPDX-License-Identifier: MIT
"""Celery, which keeps the current task and its request for each thread."""

import functools
from types import ModuleType
from typing import Any

from ..._workers.luggage import Luggage, Undo, packers


def pack(state: ModuleType) -> None:
    tasks = state._task_stack

    def take_on(task: Any, request: Any) -> Undo:
        tasks.push(task)
        task.request_stack.push(request)
        return lambda: (task.request_stack.pop(), tasks.pop())

    def pack_task() -> Luggage | None:
        task = tasks.top
        return None if task is None else functools.partial(take_on, task, task.request)

    packers.append(pack_task)
