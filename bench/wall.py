# SPDX-License-Identifier: MIT
"""Times the compat backend on this machine's own kernel, and prints one table."""

import sys

import threadbox

from .guest import run
from .markdown import render
from .plan import MANY, WITHOUT_THREADBOX, Figures, Job, jobs_by_table
from .tables import Row, Table, Target, at_most_times, slows_by_at_most


def row(work: str, cost: int, bare: int, target: Target | None = None) -> Row:
    return Row([work, f"{bare / 1000:,.1f}", f"{cost / 1000:,.1f}", f"{cost / bare:.2f}x"], target)


def python(f: Figures) -> list[Row]:
    rows = []
    for size, modules in (("few", 10), ("many", MANY)):
        pair = f[f"confine.{size}"], f[f"thread.{size}"]
        rows.append(row(f"`@confine`, {modules:,} modules", *pair, at_most_times(*pair, 0.5)))
    return [*rows, row("`@sandbox_function`", f["function"], f["thread"])]


def isolate(f: Figures) -> list[Row]:
    call, many = (f["call"], f["fork"]), (f["map"], f["pool"])
    return [
        row("`@isolate`, against a fork", *call, at_most_times(*call, 1.5)),
        row("`.map`, against a pool", *many, at_most_times(*many, 1)),
    ]


def flask(f: Figures) -> list[Row]:
    pair = f["middleware"], f["bare"]
    return [
        row("Flask, `threadbox.wsgi`", *pair, slows_by_at_most(*pair, 5)),
        row("Flask, `@confine`", f["confine"], f["bare"]),
        row("Flask, `@sandbox_function`", f["function"], f["bare"]),
    ]


def fastapi(f: Figures) -> list[Row]:
    return [
        row("FastAPI, `threadbox.asgi`", f["middleware"], f["bare"]),
        row("FastAPI, `@confine`", f["confine"], f["bare"]),
    ]


def command(f: Figures) -> list[Row]:
    ours, theirs, bare = (f[f"spawn.{name}"] for name in ("tbctl", "bubblewrap", "bare"))
    target = Target("less than bubblewrap", ours < theirs)
    return [row("`tbctl run`", ours, bare, target), row("bubblewrap", theirs, bare)]


def workspace(f: Figures) -> list[Row]:
    ours, theirs, bare = (f[f"spawn.{name}"] for name in ("tbctl", "bubblewrap", "bare"))
    target = Target("at most 1.5x bubblewrap", ours <= 1.5 * theirs)
    return [
        row("`tbctl run --preset workspace`", ours, bare, target),
        row("bubblewrap, with that isolation", theirs, bare),
    ]


ROWS = {
    "python": python,
    "isolate": isolate,
    "flask": flask,
    "fastapi": fastapi,
    "run": command,
    "workspace": workspace,
}
START_WORKSPACE = [sys.executable, "-m", "bench.workloads.start_workspace"]
# The guest counts no instructions for these.
ONLY_TIMED = {"workspace": [Job("workspace", WITHOUT_THREADBOX, START_WORKSPACE)]}


def main() -> None:
    if threadbox.backend() != "compat":
        sys.exit("this measures the compat backend: run it on a kernel without the module")
    jobs, rows = jobs_by_table() | ONLY_TIMED, []
    for name in sys.argv[1:] or ROWS:
        if name not in ROWS:
            sys.exit(f"no table is named {name}: choose among {', '.join(ROWS)}")
        [job] = (job for job in jobs[name] if job.boot == WITHOUT_THREADBOX)
        figures = run(job._replace(command=[*job.command, "--wall"]))
        rows += ROWS[name]({key.removeprefix(f"{job.label}."): n for key, n in figures.items()})
    print("Microseconds of wall time. A Python call is compared with starting a thread.\n")
    print(render(Table(["Work", "No sandbox", "Sandboxed", "Ratio"], rows)))


if __name__ == "__main__":
    main()
