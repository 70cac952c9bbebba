# SPDX-License-Identifier: MIT
"""Boots the guest once for each list of security modules, and prints the tables."""

import json
import subprocess
import sys

from .markdown import render
from .plan import BOOTS, GROUPS, LAST_RUN, Figures, jobs_by_table
from .tables import TABLES


def measure(boot: str, names: list[str]) -> Figures:
    print(f"==> Measuring with lsm={boot}", file=sys.stderr)
    command = ["scripts/qemu-boot.sh", "--icount", "--append", f"lsm={boot}", "--"]
    command += ["python3", "-m", "bench.guest", boot, *names]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit("a measurement failed: see the errors above")
    figures: Figures = json.loads(done.stdout)
    return figures


def main() -> None:
    names = [name for word in sys.argv[1:] or TABLES for name in GROUPS.get(word, [word])]
    for name in names:
        if name not in TABLES:
            sys.exit(f"no table is named {name}: choose among {', '.join([*TABLES, *GROUPS])}")
    needed = {job.boot for name in names for job in jobs_by_table()[name]}
    figures: Figures = {}
    for boot in BOOTS:
        if boot in needed:
            figures |= measure(boot, names)
    tables = [TABLES[name](figures) for name in names]
    print("Instructions under emulation. docs/performance.md gives the method.\n")
    print(*map(render, tables), sep="\n\n")
    targets = [row.target.met for table in tables for row in table.rows if row.target]
    if targets:
        print(f"\n{sum(targets)} of {len(targets)} targets are met.")
    if set(names) == set(TABLES):
        LAST_RUN.write_text(json.dumps(figures, indent=0))


if __name__ == "__main__":
    main()
