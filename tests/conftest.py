# SPDX-License-Identifier: MIT
from pathlib import Path

import pytest

from support import KernelLog

HOST_TESTS = Path(__file__).parent / "host"


def pytest_runtest_setup(item):
    if HOST_TESTS not in item.path.parents and not Path("/sys/kernel/security/threadbox").is_dir():
        pytest.fail("this test needs the Threadbox kernel: use `make test`", pytrace=False)


@pytest.fixture
def kernel_log():
    with KernelLog() as log:
        yield log
