# SPDX-License-Identifier: MIT
"""Runs the suites that mk/test.mk names, and adds up their results.

Whatever did not pass has failed: a skip, a crash and an empty suite too.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple


class Tally(NamedTuple):
    passed: int
    failed: int

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed"


def count_tap(output: str) -> Tally:
    """Counts one or more TAP streams. A test that was planned and never reported has failed."""
    plans = [int(count) for count in re.findall(r"^1\.\.(\d+)", output, re.MULTILINE)]
    results = re.findall(r"^(?:not )?ok \d+.*", output, re.MULTILINE)
    passed = sum(
        line.startswith("ok") and not re.search(r"# *(SKIP|XFAIL|XPASS)", line, re.IGNORECASE)
        for line in results
    )
    return Tally(passed, max(sum(plans), len(results)) - passed + plans.count(0))


def count_pytest(output: str) -> Tally:
    """Reads pytest's closing line."""
    summaries = re.findall(r"^=+ (.*) in [\d.]+s.* =+$", output, re.MULTILINE)
    closing = summaries[-1] if summaries else ""
    counts = {word: int(count) for count, word in re.findall(r"(\d+) (\w+)", closing)}
    not_passed = ("failed", "error", "errors", "skipped", "xfailed", "xpassed")
    return Tally(counts.get("passed", 0), sum(counts.get(word, 0) for word in not_passed))


def count_junit(output: str) -> Tally:
    """Adds up the tables with which each run of JUnit's console launcher ends."""
    rows = re.findall(r"^\[ *(\d+) (\w+ \w+) *\]$", output, re.MULTILINE)
    counts = {label: sum(int(n) for n, each in rows if each == label) for _, label in rows}
    passed = counts.get("tests successful", 0)
    lost = sum(counts.get(f"containers {fate}", 0) for fate in ("failed", "skipped", "aborted"))
    return Tally(passed, counts.get("tests found", 0) - passed + lost)


FORMATS: dict[str, Callable[[str], Tally]] = {
    "tap": count_tap,
    "pytest": count_pytest,
    "junit": count_junit,
}


def show(output: bytes) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


def run_suite(name: str, output_format: str, alone: bool) -> Tally:
    """Beside other suites, its output is held back until it ends."""
    show(f"==> Suite {name}\n".encode())
    output = bytearray()
    with subprocess.Popen(
        ["make", "-s", f"run-suite-{name}"], stdout=subprocess.PIPE, bufsize=0
    ) as suite:
        assert suite.stdout
        while chunk := suite.stdout.read(65536):
            output += chunk
            if alone:
                show(chunk)
    if not alone:
        show(f"==> Results of {name}\n".encode() + output)
    plain = re.sub(r"\x1b\[[\d;]*m", "", output.decode(errors="replace"))
    tally = FORMATS[output_format](plain)
    broken = suite.returncode != 0 or tally.passed == 0
    return Tally(tally.passed, max(tally.failed, int(broken)))


def main(suites: list[str]) -> int:
    # A guest has 3 GiB of memory, and keeps one core busy.
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 4)) as pool:
        runs = {
            name: pool.submit(run_suite, name, kind, len(suites) == 1)
            for name, kind in (suite.split(":") for suite in suites)
        }
    tallies = {name: run.result() for name, run in runs.items()}
    print()
    for name, tally in tallies.items():
        print(f"{name}: {tally.passed} of {tally.passed + tally.failed}")
    total = Tally(sum(t.passed for t in tallies.values()), sum(t.failed for t in tallies.values()))
    print(total)
    return int(total.failed > 0 or total.passed == 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
