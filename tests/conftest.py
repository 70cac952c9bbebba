# SPDX-License-Identifier: MIT
import signal
from pathlib import Path

import pytest

from support import KernelLog
from support.kernel_log import HAS_MODULE

HOST_SUITES = {Path(__file__).parent / name for name in ("host", "pythons")}


def pytest_addoption(parser):
    parser.addoption("--compat", action="store_true", help="test the compat backend")


def pytest_configure():
    # A shell's background job ignores SIGINT, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    if config.getoption("compat"):
        left_out = [item for item in items if item.get_closest_marker("module_only")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


def pytest_runtest_setup(item):
    if item.config.getoption("compat"):
        if HAS_MODULE:
            pytest.fail("this test needs a kernel without the module", pytrace=False)
    elif item.path.parent not in HOST_SUITES and not HAS_MODULE:
        pytest.fail("this test needs the Threadbox kernel: use `make test`", pytrace=False)


@pytest.fixture
def kernel_log():
    with KernelLog() as log:
        yield log
