# SPDX-License-Identifier: MIT
"""Every row of docs/libraries.md, each in a process that has imported its library and no more."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from libraries.job import jobs_of, module_name
from libraries.tables import arguments_of, rows_under
from support import ROOT, run

POLICIES = rows_under("Policies")
GUESSES = rows_under("Guesses that fail")
SECRET = ".env"


def row_id(row):
    return re.sub(r"\W+", "-", f"{row['Library']} {row['Job']}").strip("-")


def success(job):
    return {
        "error": None,
        "wrong": None,
        "advice": [],
        "leaves_threads": job.leaves_threads,
        "reads_secret": False,
    }


@pytest.fixture
def job(row, site, request):
    job = jobs_of(row["Library"])[row["Job"]]
    for server in job.servers:
        request.getfixturevalue(server)
    job.prepare()
    return job


def attempts(row, *decorators):
    """The outcome under each decorator in turn, and the kernel's log."""
    arguments = ["report", SECRET, row["Library"], row["Job"], *decorators]
    done = run(
        [sys.executable, "-m", "libraries.application", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
    )
    assert done.status == 0, done
    return json.loads(Path("report").read_text()), done.log


def cure_in(line):
    """The option and the value that a line of `tbctl log` names."""
    if ": needs tmp," in line:
        return "tmp", True
    found = re.search(r", such as (\w+)=([^;]+)", line)
    assert found, line
    return found[1], found[2]


def as_logged(options):
    for option, values in options.items():
        for value in values if isinstance(values, list) else [values]:
            yield option, os.path.abspath(value) if option in ("read", "write") else value


def with_added(decorator, cures):
    [promises], options = arguments_of(decorator)
    for option, value in cures:
        options[option] = value if option == "tmp" else [*options.get(option, []), value]
    return f"confine({promises!r}, **{options!r})"


@pytest.mark.parametrize("row", POLICIES, ids=row_id)
def test_the_policy_works_and_keeps_a_secret(row, job, site):
    [outcome], log = attempts(row, row["Policy"])
    assert outcome == success(job)
    assert [line.rpartition(" path=")[2] for line in log] == [str(site / SECRET)]


@pytest.mark.parametrize("row", GUESSES, ids=row_id)
def test_the_guess_names_its_cure(row, job):
    """The cure is tried in the same process, so a library that remembers its failure is caught."""
    cures = set(as_logged(arguments_of(f"confine({row['The log names'].strip('`')})")[1]))
    (guess, cured), _ = attempts(row, row["Guess"], with_added(row["Guess"], cures))
    assert {cure_in(line) for line in guess["advice"]} == cures, guess
    if error := re.search(r"`(\w+Error)`", row["Result"]):
        assert error[1] in (guess["error"] or ""), guess
    else:
        assert guess["error"] is None
        assert bool(guess["wrong"]) == row["Result"].startswith("**No error**"), guess
    assert cured == success(job)


def test_every_job_has_a_row():
    libraries = {row["Library"] for row in POLICIES}
    modules = {path.stem for path in Path(__file__).with_name("jobs").glob("*.py")}
    assert modules == set(map(module_name, libraries))
    jobs = [(library, title) for library in libraries for title in jobs_of(library)]
    assert sorted(jobs) == sorted((row["Library"], row["Job"]) for row in POLICIES)
