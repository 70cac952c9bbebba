# SPDX-License-Identifier: MIT
"""The limits of a call, and measuring its processes against them."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from .._portable.errors import PolicyError

POLL_SECONDS = 0.01
SECONDS: dict[str, float] = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}
BYTES: dict[str, float] = {
    "": 1,
    "b": 1,
    **{
        prefix + suffix: 1024**power
        for power, prefix in enumerate("kmgt", 1)
        for suffix in ("", "b", "ib")
    },
}
MEMORY_LINE = re.compile(rb"(?m)^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s*(\d+)")
# This is PF_FORKNOEXEC among a process's flags.
HAS_NOT_EXECUTED = 0x40


class Limits(NamedTuple):
    timeout: float | None
    cpu_time: float | None
    memory: float | None

    @classmethod
    def parse(cls, timeout: object, cpu_time: object, memory: object) -> "Limits":
        time = "a time above zero, such as 5, '200ms' or '2m'"
        size = "a size above zero, such as 4096, '512M' or '1.5GiB'"
        return cls(
            _quantity("timeout", timeout, SECONDS, time),
            _quantity("cpu_time", cpu_time, SECONDS, time),
            _quantity("memory", memory.lower() if isinstance(memory, str) else memory, BYTES, size),
        )

    @property
    def need_polling(self) -> bool:
        return bool(self.cpu_time or self.memory)

    def reached(self, pids: Iterable[int], shared: int, ended_time: float = 0) -> str | None:
        """`shared` is the memory that a forked process has from the start."""
        ticks = memory = 0
        for pid in pids:
            with suppress(FileNotFoundError, ProcessLookupError):
                fields = read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
                ticks += sum(map(int, fields[11:15]))
                inherited = shared if int(fields[6]) & HAS_NOT_EXECUTED else 0
                memory += max(memory_of(pid) - inherited, 0)
        if self.memory and memory > self.memory:
            return "memory"
        if self.cpu_time and ended_time + ticks / os.sysconf("SC_CLK_TCK") > self.cpu_time:
            return "cpu-time"
        return None


def _quantity(name: str, value: object, units: dict[str, float], hint: str) -> float | None:
    if value is None:
        return None
    number = 0.0
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+\.?\d*|\.\d+)([a-z]*)", value)):
        number = float(match[1]) * units.get(match[2], 0)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        number = value
    if not 0 < number < 2**53:
        raise PolicyError(f"{name} cannot be {value!r}: give {hint}")
    return number


def read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def memory_of(pid: int | str) -> int:
    sizes = MEMORY_LINE.findall(read(f"/proc/{pid}/status"))
    # A first thread that has ended shows no memory, though the others may go on.
    for thread in () if sizes else os.listdir(f"/proc/{pid}/task"):
        sizes = sizes or MEMORY_LINE.findall(read(f"/proc/{pid}/task/{thread}/status"))
    return sum(map(int, sizes)) * 1024
