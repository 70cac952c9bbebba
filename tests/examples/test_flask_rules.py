# SPDX-License-Identifier: MIT
import os
import sys
import urllib.error
import urllib.request

import pytest

from support import ROOT, free_port, serve


def fetch(url, form=None):
    try:
        with urllib.request.urlopen(url, form) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    (directory / "hello.txt").write_text("hello")
    return directory


@pytest.fixture(scope="module")
def upstream(data):
    port = free_port()
    with serve([sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", data, port], port):
        yield f"127.0.0.1:{port}"


@pytest.fixture(scope="module")
def service(data, upstream):
    port = free_port()
    app = ROOT / "examples/flask-rules/app.py"
    with serve([sys.executable, app, data, upstream, "--port", port], port):
        yield f"http://127.0.0.1:{port}"


def test_ordinary_requests_log_nothing(service, upstream, kernel_log):
    assert fetch(f"{service}/notes", b"text=milk") == (200, "<ul><li>milk</li></ul>")
    assert fetch(f"{service}/notes") == (200, "<ul><li>milk</li></ul>")
    assert fetch(f"{service}/attachment?name=hello.txt") == (200, "hello")
    assert fetch(f"{service}/preview?url=http://{upstream}/hello.txt") == (200, "hello")
    assert kernel_log.lines() == []


def test_path_traversal_is_stopped(service, data, kernel_log):
    name = os.path.relpath("/etc/passwd", data)
    assert (data / name).read_text().startswith("root:")
    assert fetch(f"{service}/attachment?name={name}") == (403, "stopped by the sandbox\n")
    (line,) = kernel_log.lines()
    assert "denied for Thread: Attachment " in line
    assert "path=/etc/passwd" in line


def test_another_server_is_out_of_reach(service, kernel_log):
    other = f"{service}/attachment?name=hello.txt"
    assert fetch(other) == (200, "hello")
    assert fetch(f"{service}/preview?url={other}") == (403, "stopped by the sandbox\n")
    (line,) = kernel_log.lines()
    assert "denied for Thread: Preview " in line
    assert service.removeprefix("http://") in line
