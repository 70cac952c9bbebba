# SPDX-License-Identifier: MIT
"""The benchmarks run, and notice a sandbox that is not what they name. No time is judged."""

import sys
from xml.etree import ElementTree

import pytest
from bench.chart import draw, panels
from bench.headlines import peers
from bench.plan import WITHOUT_THREADBOX, jobs_by_table
from bench.tables import TABLES, seccomp_cost

from support import run


def test_every_table_has_programs():
    assert set(TABLES) == set(jobs_by_table())


@pytest.mark.parametrize("name", TABLES)
def test_the_programs_give_what_a_table_needs(measured, name):
    table = TABLES[name](measured)
    assert {len(row.cells) for row in table.rows} == {len(table.columns)}


def test_the_programs_give_what_the_chart_needs(measured):
    texts = set(ElementTree.fromstring(draw(panels(measured))).itertext())
    assert f"{seccomp_cost(measured, 'enter', 'confine'):+,}" in texts


def test_the_programs_give_what_the_readme_needs(measured):
    assert f"{measured['enter.landlock.one.confine']:,}" in peers(measured).rows[-1].cells


def test_a_figure_from_the_wrong_boot_is_refused():
    done = run([sys.executable, "-m", "bench.guest", "--quick", WITHOUT_THREADBOX, "calls"])
    assert (done.status, done.stdout) == (1, "")
    assert f"not {WITHOUT_THREADBOX}:" in done.stderr


def test_a_sandbox_that_stops_nothing_is_noticed():
    done = run(["tbctl", "learn", "--", "build/bench/micro", "calls", "threadbox", "0"])
    assert 'the sandbox "threadbox" is not what binds this thread' in done.stderr


@pytest.mark.parametrize("measurement", ["hosts", "writable_mounts", "globs"])
def test_rules_that_stop_nothing_are_noticed(measurement):
    done = run(["tbctl", "learn", "--", "build/bench/micro", measurement, "threadbox", "2"])
    assert "the sandbox did not refuse" in done.stderr
