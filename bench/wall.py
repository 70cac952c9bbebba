# SPDX-License-Identifier: MIT
"""Times the compat backend and the launchers on this machine's own kernel, and prints a table."""

import sys

import threadbox

from .conditions import hardware, require_jit, software
from .guest import run
from .markdown import report
from .plan import WITHOUT_THREADBOX, Figures, Job, jobs_by_table
from .results import LAST_TIMED, Timed, save
from .wall_tables import COMPARISONS, wall

# Where a process's threads and memory happen to fall moves a ratio, so each run starts afresh.
RUNS = 5
START_WORKSPACE = [sys.executable, "-m", "bench.workloads.start_workspace"]
# The guest counts no instructions for these.
ONLY_TIMED = {"workspace": [Job("workspace", WITHOUT_THREADBOX, START_WORKSPACE)]}


def time_each(names: list[str]) -> Figures:
    jobs = jobs_by_table() | ONLY_TIMED
    figures: Figures = {}
    for name in names:
        [job] = (job for job in jobs[name] if job.boot == WITHOUT_THREADBOX)
        figures |= run(job._replace(label=name, command=[*job.command, "--wall"]))
    return figures


def main() -> None:
    names = sys.argv[1:] or list(COMPARISONS)
    for name in names:
        if name not in COMPARISONS:
            sys.exit(f"no program is named {name}: choose among {', '.join(COMPARISONS)}")
    if threadbox.backend() != "compat":
        sys.exit("this measures the compat backend: run it on a kernel without the module")
    require_jit()
    timed = Timed(software() | hardware(), [])
    for number in range(1, RUNS + 1):
        print(f"==> Timing run {number} of {RUNS}", file=sys.stderr)
        timed.runs.append(time_each(names))
    if set(names) == set(COMPARISONS):
        save(LAST_TIMED, timed)
    print(report(timed.describe(), [wall(timed.runs, names)]))


if __name__ == "__main__":
    main()
