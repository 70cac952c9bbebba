# SPDX-License-Identifier: MIT
import itertools
from pathlib import Path

import pytest

from storage import filesystems

numbers = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def guest():
    if "ecryptfs" not in Path("/proc/filesystems").read_text():
        pytest.fail("this test needs the storage kernel: use `make test-storage`", pytrace=False)
    filesystems.link_tools()
    Path("/proc/sys/kernel/threadbox/log_burst").write_text("100000")


@pytest.fixture
def storage(kind):
    """The filesystem that the test's `kind` parameter names."""
    return filesystems.KINDS[kind]()


@pytest.fixture
def place(storage):
    """An empty directory on that filesystem."""
    path = storage.top / str(next(numbers))
    path.mkdir()
    return path
