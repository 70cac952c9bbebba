# SPDX-License-Identifier: MIT
"""Runs one boot's share of the plan, and prints its results as JSON. Runs in the guest."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from .conditions import require_jit, resident_filter, software
from .plan import BOOTS, Figures, Job, jobs_by_table
from .results import Counted


def run_once(job: Job) -> Figures:
    # Random hashes would move Python's counts from run to run.
    environment = {**os.environ, "PYTHONHASHSEED": "0"}
    done = subprocess.run(
        job.command, env=environment, stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{' '.join(job.command)} ended with status {done.returncode}")
    lines = (line.split() for line in done.stdout.splitlines())
    return {f"{job.label}.{name}": int(value) for name, value in lines}


def run(job: Job) -> Figures:
    runs = [run_once(job) for _ in range(job.runs)]
    return {name: min(figures[name] for figures in runs) for name in runs[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that the programs run")
    parser.add_argument("boot", choices=BOOTS)
    parser.add_argument("tables", nargs="+", choices=jobs_by_table())
    arguments = parser.parse_args()
    modules = Path("/sys/kernel/security/lsm").read_text().removeprefix("capability,")
    if modules != arguments.boot:
        sys.exit(f"this kernel runs {modules}, not {arguments.boot}: use make bench")
    require_jit()
    # Until the kernel's generator is seeded, each random number costs thousands of instructions.
    os.getrandom(1)
    figures: Figures = {}
    with resident_filter():
        for table, jobs in jobs_by_table(arguments.quick).items():
            for job in jobs:
                if table in arguments.tables and job.boot == arguments.boot:
                    figures |= run(job)
    print(json.dumps(Counted(software(), figures)._asdict()))


if __name__ == "__main__":
    main()
