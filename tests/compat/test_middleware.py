# SPDX-License-Identifier: MIT
"""Without the module, a server whose application has the middleware does not start."""

import sys

import pytest

from support import free_port, run

APPLICATION = """
import threadbox
app = threadbox.{}(lambda *request: print("served"), "")
"""
SERVERS = {"wsgi": "gunicorn --bind 127.0.0.1:{}", "asgi": "uvicorn --port {}"}


@pytest.mark.parametrize("kind", SERVERS)
def test_the_server_ends_with_the_cause_and_the_cure(kind, tmp_path):
    (tmp_path / "service.py").write_text(APPLICATION.format(kind))
    server = SERVERS[kind].format(free_port()).split()
    result = run([sys.executable, "-m", *server, "service:app"], cwd=tmp_path)
    assert result.status != 0
    error = next(line for line in result.stderr.splitlines() if "UnavailableError: " in line)
    assert "the compat backend cannot enforce" in error
    assert "boot a kernel with Threadbox" in error
