# SPDX-License-Identifier: MIT
"""A program that imports one library, and then does a job under each decorator that it is given.

Its arguments are a file for the outcomes, a secret file, the library, the job and the decorators.
"""

import asyncio
import inspect
import json
import os
import subprocess
import sys
import traceback
from pathlib import Path

from libraries.job import jobs_of
from libraries.tables import arguments_of
from support.probe import can_read
from threadbox import confine


def output_of(*argv):
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def advice():
    return [
        line for line in output_of("tbctl", "log").splitlines() if f"(pid {os.getpid()}," in line
    ]


def confined_threads():
    threads = json.loads(output_of("tbctl", "ps", "--json"))
    return [thread for thread in threads if thread["pid"] == os.getpid()]


def attempt(job, decorator, secret):
    promises, options = arguments_of(decorator)
    confined = confine(*promises, **options)
    outcome = {"error": None, "wrong": None}
    earlier = len(advice())
    stage = "error"
    try:
        result = confined(job.work)()
        if inspect.isawaitable(result):
            result = asyncio.run(result)
        stage = "wrong"
        job.check(result)
    except Exception:
        outcome[stage] = traceback.format_exc()
    outcome["advice"] = advice()[earlier:]
    outcome["leaves_threads"] = bool(confined_threads())
    outcome["reads_secret"] = confined(can_read)(secret)
    return outcome


def main(report, secret, library, title, *decorators):
    job = jobs_of(library)[title]
    job.start()
    outcomes = [attempt(job, decorator, secret) for decorator in decorators]
    Path(report).write_text(json.dumps(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
