# SPDX-License-Identifier: MIT
"""What the workloads share. Each prints a name and a figure on each line."""

import os
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

# Enough to show that a workload runs, and no more.
QUICK = "--quick" in sys.argv
# The figures are nanoseconds of wall time on this machine, and not instructions in the guest.
WALL = "--wall" in sys.argv
ARGUMENTS = [word for word in sys.argv[1:] if not word.startswith("--")]
# Time varies as instruction counts do not, so it takes this many more samples.
WALL_REPEATS = 4

Clock = Callable[[], int]
Work = TypeVar("Work")


def cpu_clock(pid: int) -> Clock:
    """The CPU time of all of a process's threads. It stands still while they wait."""
    clock = ~pid << 3 | 2  # What clock_getcpuclockid() returns.
    return lambda: time.clock_gettime_ns(clock)


def in_turns(works: Mapping[str, Work], rounds: int) -> Iterator[tuple[str, Work]]:
    """For wall time the order is shuffled, so that no work always inherits another's aftermath."""
    order, shuffler = list(works.items()), random.Random(0)
    for _ in range(rounds):
        if WALL:
            shuffler.shuffle(order)
        yield from order


def batch_cost(work: Callable[[], object], size: int, clock: Clock) -> float:
    start = clock()
    for _ in range(size):
        work()
    return (clock() - start) / size


def report_costs(
    works: Mapping[str, Callable[[], object]],
    size: int,
    batches: int,
    clocks: Mapping[str, Clock] | None = None,
) -> None:
    """The works take turns, so that drift touches all alike. The first third is a warm-up."""
    if QUICK:
        size, batches = 1, 1
    elif WALL:
        batches, clocks = batches * WALL_REPEATS, None
    costs: dict[str, list[float]] = {name: [] for name in works}
    for name, work in in_turns(works, batches):
        clock = clocks[name] if clocks else time.monotonic_ns
        costs[name].append(batch_cost(work, size, clock))
    for name, samples in costs.items():
        print(name, round(statistics.median(samples[batches // 3 :])))


def is_refused(path: str, flags: int) -> bool:
    try:
        os.close(os.open(path, flags))
    except PermissionError:
        return True
    return False


def prove(condition: bool, claim: str) -> None:
    if not condition:
        sys.exit(f"the figures would be void, as it is not true that {claim}")
