# SPDX-License-Identifier: MIT
"""Turns runs of wall time into ratios with their spread, and judges them against the targets."""

import statistics
from collections.abc import Iterable
from typing import NamedTuple

from .plan import MANY, Figures
from .tables import Row, Table, Target


class Comparison(NamedTuple):
    """Two figures that one run of a program took in turns, and the highest ratio to aim for."""

    work: str
    ours: str
    against: str
    theirs: str
    limit: float | None = None


THREAD, UNCONFINED = "starting a thread", "no sandbox"
COMPARISONS = {
    "python": [
        Comparison("a `@confine` call, 10 modules", "confine.few", THREAD, "thread.few", 0.5),
        Comparison(
            f"a `@confine` call, {MANY:,} modules", "confine.many", THREAD, "thread.many", 0.5
        ),
        Comparison("a `@sandbox_function` call", "function", THREAD, "thread"),
    ],
    "isolate": [
        Comparison("an `@isolate` call", "call", "a fork", "fork", 1.5),
        Comparison("`.map`", "map", "a pool", "pool", 1),
    ],
    "flask": [
        Comparison("Flask, `threadbox.wsgi`", "middleware", UNCONFINED, "bare", 1.05),
        Comparison("Flask, `@confine`", "confine", UNCONFINED, "bare"),
        Comparison("Flask, `@sandbox_function`", "function", UNCONFINED, "bare"),
    ],
    "fastapi": [
        Comparison("FastAPI, `threadbox.asgi`", "middleware", UNCONFINED, "bare"),
        Comparison("FastAPI, `@confine`", "confine", UNCONFINED, "bare"),
    ],
    "redis": [Comparison("Redis under `tbctl run`", "tbctl", UNCONFINED, "bare")],
    "run": [
        Comparison("`tbctl run`", "spawn.tbctl", UNCONFINED, "spawn.bare"),
        Comparison("`tbctl run`", "spawn.tbctl", "bubblewrap, files only", "spawn.files_only"),
        Comparison("`tbctl run`", "spawn.tbctl", "bubblewrap, unshared", "spawn.bubblewrap", 1),
    ],
    "workspace": [
        Comparison("`--preset workspace`", "spawn.tbctl", UNCONFINED, "spawn.bare"),
        Comparison(
            "`--preset workspace`", "spawn.tbctl", "bubblewrap, alike", "spawn.bubblewrap", 1.5
        ),
    ],
}


def ratios(runs: list[Figures], ours: str, theirs: str) -> list[float]:
    """No ratio mixes two runs, as the machine's speed drifts between them."""
    return [run[ours] / run[theirs] for run in runs]


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f}x ({min(values):.2f} to {max(values):.2f})"


def row(runs: list[Figures], program: str, comparison: Comparison) -> Row:
    ours, theirs = f"{program}.{comparison.ours}", f"{program}.{comparison.theirs}"
    values, limit = ratios(runs, ours, theirs), comparison.limit
    microseconds = statistics.median(run[ours] for run in runs) / 1000
    cells = [comparison.work, f"{microseconds:,.0f}", comparison.against, spread(values)]
    return Row(cells, Target(f"{limit:g}x", statistics.median(values) <= limit) if limit else None)


def wall(runs: list[Figures], programs: Iterable[str] = COMPARISONS) -> Table:
    rows = [row(runs, program, each) for program in programs for each in COMPARISONS[program]]
    return Table(["Work", "Microseconds", "Against", "Ratio"], rows)
