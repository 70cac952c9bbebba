# SPDX-License-Identifier: MIT
"""Turns figures into tables, and judges them against the targets."""

from collections.abc import Callable
from typing import NamedTuple

from .plan import GROWTH, MANY, SECCOMP_FORMS, Figures

CALLS = {"open": "open and close", "socket": "socket and close", "udp": "UDP send and receive"}
DEPTHS = (1, 3, 6, 12, 24)
SIZES = {"one": "1 rule", "many": f"{MANY:,} rules"}
# What "the same" allows for: hash chains and slabs fall differently from process to process.
SAME = 1.01
COMPAT = "Stock kernel"
BUBBLEWRAP = {"files_only": "bubblewrap, files only", "bubblewrap": "bubblewrap, unshared"}
NOT_POSSIBLE = "cannot"


class Target(NamedTuple):
    text: str
    met: bool


class Row(NamedTuple):
    cells: list[str]
    target: Target | None = None


class Table(NamedTuple):
    columns: list[str]
    rows: list[Row]


def count(value: int) -> str:
    return f"{value:,}"


def added(value: int, bare: int) -> str:
    return f"{value - bare:+,} ({(value - bare) / bare:+.2%})"


def times(value: int, bare: int) -> str:
    return f"{value:,} ({value / bare:.2f}x)"


def at_most(value: int, limit: int) -> Target:
    return Target(f"{limit:,}", value <= limit)


def adds_at_most(value: int, bare: int, percent: float) -> Target:
    return Target(f"+{percent:g}%", (value - bare) * 100 <= bare * percent)


def at_most_times(value: int, bare: int, factor: float) -> Target:
    return Target(f"{factor:g}x", value <= bare * factor)


def seccomp_cost(f: Figures, table: str, name: str) -> int:
    return min(f[f"{table}.{form}.{name}"] for form in SECCOMP_FORMS)


def call_cost(f: Figures, box: str, call: str) -> int:
    return seccomp_cost(f, "calls", call) if box == "seccomp" else f[f"calls.{box}.{call}"]


def calls(f: Figures) -> Table:
    bystanders, confined = [], []
    for call, work in CALLS.items():
        bare, bystander = f[f"calls.none.{call}"], f[f"calls.bystander.{call}"]
        landlock = added(bare, f[f"calls.neither.{call}"])
        cells = [f"unconfined: {work}", count(bare), added(bystander, bare), "no hook", landlock]
        bystanders.append(Row(cells, adds_at_most(bystander, bare, 0.5)))
        costs = [call_cost(f, box, call) for box in ("threadbox", "seccomp", "landlock")]
        cells = [f"confined: {work}", count(bare), *(added(cost, bare) for cost in costs)]
        confined.append(Row(cells, adds_at_most(costs[0], bare, 1)))
    columns = ["Thread and work", "No sandbox", "Threadbox", "seccomp", "Landlock"]
    return Table(columns, bystanders + confined)


def added_by_rules(f: Figures, box: str, size: str, depth: int) -> int:
    return f[f"open.{box}.{size}.{depth}"] - f[f"open.none.{size}.{depth}"]


def open_(f: Figures) -> Table:
    rows = []
    for depth in DEPTHS:
        ours = [added_by_rules(f, "threadbox", size, depth) for size in SIZES]
        theirs = [added_by_rules(f, "landlock", size, depth) for size in SIZES]
        cells = [str(depth), count(f[f"open.none.one.{depth}"])]
        cells += [f"{cost:+,}" for cost in ours + theirs]
        met = all(2 * our <= their for our, their in zip(ours, theirs, strict=True))
        rows.append(Row(cells, Target("half of Landlock's", met) if depth == 3 else None))
    sandboxes = [f"{box}, {size}" for box in ("Threadbox", "Landlock") for size in SIZES.values()]
    return Table(["Depth", "No sandbox", *sandboxes], rows)


def enter(f: Figures) -> Table:
    confining, scopes = [], []
    for size, rules in SIZES.items():
        ours, scope = f[f"enter.threadbox.{size}.confine"], f[f"enter.threadbox.{size}.scope"]
        seccomp = count(seccomp_cost(f, "enter", "confine")) if size == "one" else NOT_POSSIBLE
        landlock = count(f[f"enter.landlock.{size}.confine"])
        cells = [f"confining a thread, {rules}", count(ours), seccomp, landlock]
        confining.append(Row(cells, at_most(ours, 1200)))
        cells = [f"entering and leaving a scope, {rules}", count(scope), *[NOT_POSSIBLE] * 2]
        scopes.append(Row(cells, at_most(scope, 2000)))
    return Table(["Work, in C", "Threadbox", "seccomp", "Landlock"], confining + scopes)


def crowd(f: Figures) -> Table:
    rows = []
    for call, work in CALLS.items():
        pairs = [
            (f[f"crowd.{box}.many.{call}"], f[f"crowd.{box}.one.{call}"])
            for box in ("none", "threadbox", "seccomp", "landlock")
        ]
        many, one = pairs[1]
        target = Target(f"as with one, within {SAME - 1:.0%}", many <= one * SAME)
        rows.append(Row([work, *(added(*pair) for pair in pairs)], target))
    heading = f"Added by {MANY:,} other threads"
    return Table([heading, "No sandbox", "Threadbox", "seccomp", "Landlock"], rows)


def growth(f: Figures, table: str, heading: str, rows: dict[str, str]) -> Table:
    def row(measurement: str, most: int) -> Row:
        one, many = (f[f"{table}.{measurement}.{size}.cost"] for size in SIZES)
        cells = [rows[measurement], count(most), count(one), times(many, one)]
        return Row(cells, adds_at_most(many, one, 20))

    columns = [heading, "How many", "With one", "With that many"]
    return Table(columns, [row(*each) for each in GROWTH[table].items()])


def addresses(f: Figures) -> Table:
    rows = {"hosts": "each on another host", "ports": "each on another port of one host"}
    return growth(f, "addresses", "A UDP send, by `connect` rules", rows)


def mounts(f: Figures) -> Table:
    rows = {
        "writable_mounts": "beneath the `write` rule",
        "hidden_mounts": "beneath the `hide` rule",
        "other_mounts": "elsewhere",
    }
    return growth(f, "mounts", "`utimes`, by mounts", rows)


def patterns(f: Figures) -> Table:
    rows = {"names": "names, as `**/key.1`", "globs": "globs, as `**/*.1`"}
    return growth(f, "patterns", "An open and close, by `hide` patterns", rows)


def memory(f: Figures) -> Table:
    sizes = {
        "any thread, with the module on": f["memory.threadbox.thread"] - f["memory.none.thread"],
        "confining it with a prepared policy": f["memory.threadbox.prepared"],
        "confining it with a policy of its own": f["memory.threadbox.own"],
    }
    rows = [Row([what, f"{size:+,}"]) for what, size in sizes.items()]
    return Table(["Kernel memory for each thread", "Bytes"], rows)


def compared(
    f: Figures, table: str, name: str, bare: str, show: Callable[[int, int], str]
) -> list[str]:
    """No sandbox, Threadbox, and the compat backend; each against the bare figure of its boot."""
    cells = [count(f[f"{table}.lsm.{bare}"])]
    for backend in ("lsm", "compat"):
        cells.append(show(f[f"{table}.{backend}.{name}"], f[f"{table}.{backend}.{bare}"]))
    return cells


def program_table(heading: str, *rows: Row) -> Table:
    return Table([heading, "No sandbox", "With the module", COMPAT], list(rows))


def python(f: Figures) -> Table:
    scope, thread = f["python.lsm.scope"], f["python.lsm.thread"]

    def confine(size: str, modules: int) -> Row:
        call, bare = f"confine.{size}", f"thread.{size}"
        met = 2 * f[f"python.compat.{call}"] <= f[f"python.compat.{bare}"]
        cells = compared(f, "python", call, bare, times)
        return Row(
            [f"a `@confine` call, {modules:,} modules", *cells], Target("0.5x on compat", met)
        )

    return program_table(
        "Work, in Python",
        confine("few", 10),
        confine("many", MANY),
        Row(["`with scope(...)`", "", count(scope), NOT_POSSIBLE], at_most(scope, 13000)),
        Row(
            ["a `@sandbox_function` call", *compared(f, "python", "function", "thread", times)],
            at_most_times(f["python.lsm.function"], thread, 1.15),
        ),
        Row(["an executor for each call", times(f["python.lsm.executor"], thread), "", ""]),
    )


def isolate(f: Figures) -> Table:
    def costs(ours: str, theirs: str) -> list[tuple[int, int]]:
        return [
            (f[f"isolate.{on}.{ours}"], f[f"isolate.{on}.{theirs}"]) for on in ("lsm", "compat")
        ]

    call = Target("1.5x", all(2 * cost <= 3 * bare for cost, bare in costs("call", "fork")))
    many = Target("the pool's", all(cost <= pool for cost, pool in costs("map", "pool")))
    return program_table(
        "`@isolate`",
        Row(["a call, against a fork", *compared(f, "isolate", "call", "fork", times)], call),
        Row(["`.map`, against a pool", *compared(f, "isolate", "map", "pool", times)], many),
    )


def java(f: Figures) -> Table:
    return program_table(
        "Work, in Java",
        Row(
            ["`Threadbox.confine(policy, task)`", *compared(f, "java", "confine", "thread", times)]
        ),
        Row(["`Threadbox.scope(policy)`", "", count(f["java.lsm.scope"]), NOT_POSSIBLE]),
        Row(["`Threadbox.run(policy, task)`", *compared(f, "java", "call", "thread", times)]),
    )


def slows_by_at_most(cost: int, bare: int, percent: int) -> Target:
    return Target(f"{percent}% fewer requests", bare * 100 >= (100 - percent) * cost)


def flask(f: Figures) -> Table:
    bare = f["flask.lsm.bare"]

    def target(style: str) -> Target:
        return slows_by_at_most(f[f"flask.lsm.{style}"], bare, 2)

    def module_only(style: str) -> list[str]:
        return [count(bare), added(f[f"flask.lsm.{style}"], bare), NOT_POSSIBLE]

    on_compat = slows_by_at_most(f["flask.compat.middleware"], f["flask.compat.bare"], 5)
    permissions = compared(f, "flask", "permissions", "bare", added)
    return program_table(
        "A Flask request",
        Row(["`permissions()` in the handler", *permissions], target("permissions")),
        Row(["`@scope` on it", *module_only("scope")], target("scope")),
        Row(["`@sandbox_function` on it", *compared(f, "flask", "function", "bare", added)]),
        Row(["`@confine` on it", *compared(f, "flask", "confine", "bare", added)]),
        Row(
            ["`threadbox.wsgi` round the app", *compared(f, "flask", "middleware", "bare", added)],
            Target("2% fewer; 5% on compat", target("middleware").met and on_compat.met),
        ),
    )


def fastapi(f: Figures) -> Table:
    route, whole = (
        compared(f, "fastapi", style, "bare", added) for style in ("confine", "middleware")
    )
    target = slows_by_at_most(f["fastapi.lsm.middleware"], f["fastapi.lsm.bare"], 5)
    return program_table(
        "A FastAPI request",
        Row(["`@confine` on the route", *route]),
        Row(["`threadbox.asgi` round the app", *whole], target),
    )


def run(f: Figures) -> Table:
    rows = []
    for way, starter in {"spawn": "by `posix_spawn()`", "script": "as a line of bash"}.items():
        ours, bare = f"{way}.tbctl", f"{way}.bare"
        peers = [
            times(f[f"run.compat.{way}.{form}"], f[f"run.compat.{bare}"]) for form in BUBBLEWRAP
        ]
        slower = max(f[f"run.{backend}.{ours}"] for backend in ("lsm", "compat"))
        met = slower < f[f"run.compat.{way}.bubblewrap"]
        target = Target("less than bubblewrap, unshared", met)
        rows.append(Row([starter, *compared(f, "run", ours, bare, times), *peers], target))
    heading = "`tbctl run -- /bin/true`"
    return Table([heading, "No sandbox", "With the module", COMPAT, *BUBBLEWRAP.values()], rows)


def redis(f: Figures) -> Table:
    cells = compared(f, "redis", "tbctl", "bare", added)
    return program_table("Redis under `tbctl run`", Row(["a SET and a GET", *cells]))


def wormhole(f: Figures) -> Table:
    rows = (
        Row([f"a {kind}", *compared(f, "wormhole", f"{kind}.confined", f"{kind}.bare", added)])
        for kind in ("text", "file", "directory")
    )
    return program_table("A magic-wormhole transfer", *rows)


TABLES: dict[str, Callable[[Figures], Table]] = {
    "calls": calls,
    "open": open_,
    "enter": enter,
    "crowd": crowd,
    "memory": memory,
    "addresses": addresses,
    "mounts": mounts,
    "patterns": patterns,
    "python": python,
    "isolate": isolate,
    "java": java,
    "flask": flask,
    "fastapi": fastapi,
    "run": run,
    "redis": redis,
    "wormhole": wormhole,
}
