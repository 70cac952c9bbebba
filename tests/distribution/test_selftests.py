# SPDX-License-Identifier: MIT
"""The module's selftests pass on a distribution's kernel, with its daemons running."""

import re

import pytest
from scripts.run_tests import count_tap

from support import ROOT
from support.debian import attempt

BUILT = ROOT / "build/kselftest"
PROGRAMS = sorted(
    [source.stem for source in (ROOT / "tests/kselftest").glob("*_test.c")]
    + [program.name for program in BUILT.glob("*_32")]
)


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_selftests_pass(program, capsys):
    done = attempt("sudo", BUILT / program)
    tally = count_tap(done.stdout)
    with capsys.disabled():
        print(f"\n{program}: {tally} ", end="")
    trouble = re.sub(r"(?m)^(ok \d+ [^#\n]*|# +(RUN|OK) .*)\n", "", done.stdout) + done.stderr
    assert (done.returncode, tally.failed) == (0, 0), trouble
    assert tally.passed > 0
