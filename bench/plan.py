# SPDX-License-Identifier: MIT
"""Which programs each table needs, and on which boot."""

import sys
from typing import NamedTuple

# Each boot is named by its list of security modules.
WITH_THREADBOX = "landlock,yama,threadbox"
WITHOUT_THREADBOX = "landlock,yama"
WITHOUT_EITHER = "yama"
BOOTS = (WITH_THREADBOX, WITHOUT_THREADBOX, WITHOUT_EITHER)

MANY = 10_000
# An unlucky hash chain can add as much to one process's calls as the module's hooks do.
CALLS_RUNS = 3
# No one filter is the cheapest both to load and to run, so the tables show the best of these.
SECCOMP_FORMS = ("seccomp", "seccomp_tree", "seccomp_short")

Figures = dict[str, int]

# The measurements whose cost must not grow, each with the count at which it is compared with 1.
# A policy holds 65,536 rules of each kind, and the patterns share theirs with one read rule.
GROWTH = {
    "addresses": {"hosts": 65_536, "ports": 65_535},
    "mounts": {"writable_mounts": 5_000, "hidden_mounts": 5_000, "other_mounts": 5_000},
    "patterns": {"names": 65_535, "globs": 65_535},
}
# These names stand for several tables.
GROUPS = {"growth": [*GROWTH], "micro": ["calls", "open", "enter", "crowd", "memory", *GROWTH]}


class Job(NamedTuple):
    """A program's line `open 5` becomes the figure `LABEL.open`: the lowest of its runs."""

    label: str
    boot: str
    command: list[str]
    runs: int = 1


def micro(label: str, measurement: str, sandbox: str, count: int = 0, boot: str = "") -> Job:
    """No peer, and no bare figure, pays for Threadbox's hooks."""
    boot = boot or (WITH_THREADBOX if sandbox == "threadbox" else WITHOUT_THREADBOX)
    runs = CALLS_RUNS if measurement == "calls" else 1
    return Job(label, boot, ["build/bench/micro", measurement, sandbox, str(count)], runs)


def on_both_backends(table: str, command: list[str]) -> list[Job]:
    return [
        Job(f"{table}.lsm", WITH_THREADBOX, command),
        Job(f"{table}.compat", WITHOUT_THREADBOX, command),
    ]


def jobs_by_table(quick: bool = False) -> dict[str, list[Job]]:
    """Memory comes first, before other work leaves half-empty slabs to grow into."""
    many, flags = (20, ["--quick"]) if quick else (MANY, [])
    sizes = {"one": 1, "many": many}

    def python(module: str, *arguments: str) -> list[str]:
        return [sys.executable, "-m", f"bench.workloads.{module}", *arguments, *flags]

    def growth(table: str) -> list[Job]:
        return [
            micro(f"{table}.{measurement}.{size}", measurement, "threadbox", count)
            for measurement, most in GROWTH[table].items()
            for size, count in (("one", 1), ("many", many if quick else most))
        ]

    flask = python("flask_requests", "bare", "permissions")
    fastapi = python("fastapi_requests", "bare", "middleware", "confine")
    starters = ["bare", "tbctl", "files_only", "bubblewrap"]
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
    java += ["-cp", "build/bench:build/java/*", "JavaCalls", *flags]
    return {
        "memory": [micro(f"memory.{box}", "memory", box, many) for box in ("none", "threadbox")],
        "calls": [
            micro("calls.bystander", "calls", "none", boot=WITH_THREADBOX),
            micro("calls.neither", "calls", "none", boot=WITHOUT_EITHER),
            *(
                micro(f"calls.{box}", "calls", box)
                for box in ("none", "threadbox", *SECCOMP_FORMS, "landlock")
            ),
        ],
        "open": [
            micro(f"open.{box}.{size}", "depths", box, rules)
            for size, rules in sizes.items()
            for box in ("none", "threadbox", "landlock")
        ],
        "enter": [
            *(micro(f"enter.{form}", "confine", form) for form in SECCOMP_FORMS),
            *(
                micro(f"enter.{box}.{size}", measurement, box, rules)
                for size, rules in sizes.items()
                for measurement, box in (
                    ("confine", "threadbox"),
                    ("scope", "threadbox"),
                    ("confine", "landlock"),
                )
            ),
        ],
        "python": on_both_backends("python", python("python_calls")),
        "isolate": on_both_backends("isolate", python("isolated_calls")),
        "java": on_both_backends("java", java),
        "flask": [
            Job(
                "flask.lsm", WITH_THREADBOX, [*flask, "middleware", "confine", "scope", "function"]
            ),
            Job("flask.compat", WITHOUT_THREADBOX, [*flask, "middleware", "confine", "function"]),
        ],
        "fastapi": on_both_backends("fastapi", fastapi),
        "run": [
            Job("run.lsm", WITH_THREADBOX, python("run_true", "bare", "tbctl")),
            Job("run.compat", WITHOUT_THREADBOX, python("run_true", *starters)),
        ],
        "redis": on_both_backends("redis", python("redis_requests")),
        "wormhole": on_both_backends("wormhole", python("wormhole_transfers")),
        "crowd": [
            micro(f"crowd.{box}.{size}", "crowd", box, threads)
            for size, threads in sizes.items()
            for box in ("none", "threadbox", "seccomp", "landlock")
        ],
        **{table: growth(table) for table in GROWTH},
    }
