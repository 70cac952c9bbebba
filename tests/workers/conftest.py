# SPDX-License-Identifier: MIT
import signal

import pytest

from support.process import HANG_SECONDS


@pytest.fixture(autouse=True)
def does_not_hang():
    signal.signal(signal.SIGALRM, lambda *_: pytest.exit("a test has hung", 1))
    signal.alarm(HANG_SECONDS)
    yield
    signal.alarm(0)
