# SPDX-License-Identifier: MIT
"""Compares what run.sh printed with Threadbox on and off, and reports in TAP.

usage: compare.py ON_LOG OFF_LOG

A test may fail or be skipped, so long as it does that in both boots.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

# Two boots in which nothing works would agree. Linux 6.12 passes 372, 95 and 15.
FEWEST_PASSES = {"landlock": 300, "seccomp": 80, "lsm": 12}


class Program(NamedTuple):
    planned: int
    status: str | None
    # By number and name, as two tests may share a name.
    results: dict[str, str]


class Boot(NamedTuple):
    modules: list[str]
    programs: dict[str, Program]


def read_program(output):
    plan = re.search(r"^1\.\.(\d+)$", output, re.MULTILINE)
    status = re.search(r"^==> status (\d+)$", output, re.MULTILINE)
    lines = re.findall(r"^(not )?ok (\d+ \S+)(?: # (\w+))?", output, re.MULTILINE)
    results = {test: note.lower() or ("fail" if bad else "pass") for bad, test, note in lines}
    return Program(int(plan[1]) if plan else 0, status and status[1], results)


def read_boot(log):
    head, *parts = re.split(r"^==> program (\S+)$", log, flags=re.MULTILINE)
    modules = head.removeprefix("==> modules ").strip().split(",")
    return Boot(modules, dict(zip(parts[::2], map(read_program, parts[1::2]), strict=True)))


def suite_of(program):
    prefix = program.split("_")[0]
    return prefix if prefix in FEWEST_PASSES else "landlock"


def tally(boot, suite):
    programs = (program for name, program in boot.programs.items() if suite_of(name) == suite)
    return Counter(result for program in programs for result in program.results.values())


def check_modules(on, off):
    if "threadbox" not in on.modules:
        yield f"Threadbox is missing from the boot with it: {on.modules}"
    if off.modules != [module for module in on.modules if module != "threadbox"]:
        yield f"the boots must differ in Threadbox alone: {on.modules} and {off.modules}"


def check_passes(suite, *boots):
    passes = min(tally(boot, suite)["pass"] for boot in boots)
    if passes < FEWEST_PASSES[suite]:
        yield f"only {passes} passed, and {FEWEST_PASSES[suite]} must"


def check_program(on, off):
    if not all(run and run.status and 0 < run.planned == len(run.results) for run in (on, off)):
        yield "it did not run all its tests in both boots"
        return
    for test in on.results | off.results:
        if on.results.get(test) != off.results.get(test):
            yield f"{test}: {on.results.get(test)} with Threadbox, {off.results.get(test)} without"
    if on.status != off.status:
        yield f"exit status {on.status} with Threadbox, {off.status} without"


def main(on_log, off_log):
    on, off = (read_boot(Path(log).read_text(errors="replace")) for log in (on_log, off_log))
    checks = {"one boot has Threadbox": list(check_modules(on, off))}
    for suite in FEWEST_PASSES:
        checks[f"enough {suite} tests pass"] = list(check_passes(suite, on, off))
        for state, boot in (("on", on), ("off", off)):
            counts = ", ".join(f"{n} {result}" for result, n in tally(boot, suite).most_common())
            print(f"# {suite}, Threadbox {state}: {counts}")
    for name in on.programs | off.programs:
        runs = on.programs.get(name), off.programs.get(name)
        checks[f"{name} gives the same results"] = list(check_program(*runs))
    print(f"1..{len(checks)}")
    for number, (title, problems) in enumerate(checks.items(), 1):
        for problem in problems:
            print(f"# {problem}: see {on_log} and {off_log}")
        print(f"{'not ok' if problems else 'ok'} {number} {title}")
    return any(checks.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
