# SPDX-License-Identifier: MIT
"""Boots the guest once for each list of security modules, and prints the tables."""

import json
import subprocess
import sys

from .markdown import report
from .plan import BOOTS, GROUPS, jobs_by_table
from .results import LAST_COUNTED, Counted, save
from .tables import TABLES


def measure(boot: str, names: list[str]) -> Counted:
    print(f"==> Measuring with lsm={boot}", file=sys.stderr)
    command = ["scripts/qemu-boot.sh", "--icount", "--append", f"lsm={boot}", "--"]
    command += ["python3", "-m", "bench.guest", boot, *names]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit("a measurement failed: see the errors above")
    return Counted(**json.loads(done.stdout))


def main() -> None:
    names = [name for word in sys.argv[1:] or TABLES for name in GROUPS.get(word, [word])]
    for name in names:
        if name not in TABLES:
            sys.exit(f"no table is named {name}: choose among {', '.join([*TABLES, *GROUPS])}")
    needed = {job.boot for name in names for job in jobs_by_table()[name]}
    counted = Counted({}, {})
    for boot in BOOTS:
        if boot in needed:
            share = measure(boot, names)
            counted = Counted(share.conditions, counted.figures | share.figures)
    if set(names) == set(TABLES):
        save(LAST_COUNTED, counted)
    print(report(counted.describe(), [TABLES[name](counted.figures) for name in names]))


if __name__ == "__main__":
    main()
