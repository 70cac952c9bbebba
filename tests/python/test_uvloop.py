# SPDX-License-Identifier: MIT
"""libuv makes an io_uring for every loop, and the loop's thread can be confined all the same."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import uvloop

from threadbox import scope


def has_ring():
    return any("io_uring" in os.path.realpath(fd) for fd in Path("/proc/self/fd").iterdir())


def test_scopes_hold_on_the_loops_thread(tmp_path):
    async def main():
        assert has_ring()
        with scope("", write=tmp_path, on_violation="deny"):
            (tmp_path / "file").write_text("data")
            with pytest.raises(PermissionError):
                os.listdir("/")
        await asyncio.sleep(0.001)
        return os.listdir("/")

    # The ring stays with the thread that has used it, so the test has a thread of its own.
    with ThreadPoolExecutor() as pool:
        assert "usr" in pool.submit(uvloop.run, main()).result()
