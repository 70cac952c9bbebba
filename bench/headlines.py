# SPDX-License-Identifier: MIT
"""The README's tables, which pick from the same figures as the manual's."""

from .plan import Figures
from .tables import NOT_POSSIBLE, Row, Table, added_by_rules, call_cost, count, seccomp_cost
from .wall_tables import ratios, spread

# Each is a description, a program, and the two of its figures that are compared.
PROGRAMS = [
    ("a `@confine` call, against starting a thread", "python", "confine.few", "thread.few"),
    ("a Flask request under the middleware", "flask", "middleware", "bare"),
    ("an async FastAPI request under the middleware", "fastapi", "middleware", "bare"),
    ("`tbctl run`, against `bwrap --ro-bind / /`", "run", "spawn.tbctl", "spawn.files_only"),
    ("the same, with `--unshare-all`", "run", "spawn.tbctl", "spawn.bubblewrap"),
]


def programs(f: Figures, runs: list[Figures]) -> Table:
    rows = []
    for work, program, ours, theirs in PROGRAMS:
        cells = [work]
        for backend in ("lsm", "compat"):
            # bubblewrap is measured only on the boot without the module's hooks.
            their_boot = "compat" if program == "run" else backend
            ratio = f[f"{program}.{backend}.{ours}"] / f[f"{program}.{their_boot}.{theirs}"]
            cells.append(f"{ratio:.2f}x")
        rows.append(Row([*cells, spread(ratios(runs, f"{program}.{ours}", f"{program}.{theirs}"))]))
    columns = ["Module: instructions", "Stock kernel: instructions", "Stock kernel: wall time"]
    return Table(["Work", *columns], rows)


def peers(f: Figures) -> Table:
    def added_to(call: str) -> list[str]:
        costs = (call_cost(f, box, call) for box in ("threadbox", "seccomp", "landlock"))
        return [f"{cost / f[f'calls.none.{call}'] - 1:+.1%}" for cost in costs]

    def under_rule(box: str) -> str:
        return f"{added_by_rules(f, box, 'one', 3) / f['open.none.one.3']:+.1%}"

    entering = (
        f["enter.threadbox.one.confine"],
        seccomp_cost(f, "enter", "confine"),
        f["enter.landlock.one.confine"],
    )
    rows = [
        ["open and close", *added_to("open")],
        ["the same, by a path rule", under_rule("threadbox"), NOT_POSSIBLE, under_rule("landlock")],
        ["UDP send and receive", *added_to("udp")],
        ["confining a thread", *map(count, entering)],
    ]
    return Table(["Instructions", "The module", "seccomp", "Landlock"], [*map(Row, rows)])
