# SPDX-License-Identifier: MIT
from pathlib import Path

import pytest


def pytest_runtest_setup():
    if "lsm=landlock,yama" not in Path("/proc/cmdline").read_text().split():
        pytest.fail("this test needs a guest without the module: `make test-compat`", pytrace=False)
