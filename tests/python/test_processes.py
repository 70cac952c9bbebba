# SPDX-License-Identifier: MIT
"""Calls in unusual processes. The programs also run under compat, and on other Pythons."""

import pytest

from support.programs import SHUTDOWN_STAGES, output_of


def test_an_interruption_unwinds_the_function():
    assert output_of("interrupts.py").endswith("done\n")


def test_gevent():
    assert output_of("greenlets.py", "gevent").endswith("done\n")


def test_subinterpreters():
    assert output_of("interpreters.py") == "done\n"


@pytest.mark.parametrize("stage", SHUTDOWN_STAGES)
def test_a_call_during_shutdown_runs_confined(stage):
    assert output_of("shutdown.py", stage) == "confined"
