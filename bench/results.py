# SPDX-License-Identifier: MIT
"""What a run has measured, with its conditions, and the files that keep the last whole runs."""

import json
from pathlib import Path
from typing import NamedTuple

from .conditions import Conditions
from .plan import Figures

LAST_COUNTED = Path("build/bench/counted.json")
LAST_TIMED = Path("build/bench/timed.json")


class Counted(NamedTuple):
    """Instructions in the guest."""

    conditions: Conditions
    figures: Figures

    def describe(self) -> str:
        return (
            "Instructions are counted in an emulated x86-64 guest with Linux {linux}, the BPF JIT "
            "on, libseccomp {libseccomp}, bubblewrap {bubblewrap} and Python {python}."
        ).format_map(self.conditions)


class Timed(NamedTuple):
    """Nanoseconds on the host, from each of several runs of the same programs."""

    conditions: Conditions
    runs: list[Figures]

    def describe(self) -> str:
        return (
            "Wall time is from a {machine} with {cores} cores ({cpu}, {idle} idle beforehand), "
            "Linux {linux} and the BPF JIT on. A ratio is the median of {runs} runs, with the "
            "lowest and the highest in brackets."
        ).format(**self.conditions, runs=len(self.runs))


def save(path: Path, results: Counted | Timed) -> None:
    path.write_text(json.dumps(results._asdict(), indent=1))


def load() -> tuple[Counted, Timed]:
    for path, target in ((LAST_COUNTED, "bench"), (LAST_TIMED, "bench-wall")):
        if not path.exists():
            raise SystemExit(f"{path} is missing: run make {target} first, without ONLY")
    counted, timed = (json.loads(path.read_text()) for path in (LAST_COUNTED, LAST_TIMED))
    return Counted(**counted), Timed(**timed)
