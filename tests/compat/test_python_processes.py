# SPDX-License-Identifier: MIT
"""The programs of tests/python/programs, on the compat backend."""

import pytest

from support.programs import SHUTDOWN_STAGES, output_of


@pytest.mark.parametrize("program", ["interrupts.py", "greenlets.py gevent", "interpreters.py"])
def test_calls_in_unusual_processes(program):
    assert output_of(*program.split()).endswith("done\n")


@pytest.mark.parametrize("stage", SHUTDOWN_STAGES)
def test_a_call_during_shutdown_is_refused_at_once(stage):
    assert output_of("shutdown.py", stage) == ("confined" if stage == "atexit" else "refused")
