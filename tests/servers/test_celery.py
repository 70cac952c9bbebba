# SPDX-License-Identifier: MIT
"""Tasks under confine, in a Celery worker with its default pool of forked processes."""

import os
import signal
import subprocess
import sys

import pytest
from celery import Celery

from support import free_port, serve
from support.kernel_log import HAS_MODULE
from support.probe import SECRET
from support.process import HANG_SECONDS
from support.real_server import confined_threads, environment, refusals

# Debian's redis-server is a link to this file, and its package would start a service.
REDIS = "/usr/bin/redis-check-rdb"


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    directory, port = tmp_path_factory.mktemp("redis"), free_port()
    (directory / "redis-server").symlink_to(REDIS)
    argv = [directory / "redis-server", "--bind", "127.0.0.1", "--port", port]
    with serve(argv, port, cwd=directory):
        yield f"127.0.0.1:{port}"


@pytest.fixture(scope="module")
def call(redis, tmp_path_factory):
    """Sends a task to the worker, and returns its result."""
    argv = [sys.executable, "-m", "celery", "--app", "celery_app", "worker"]
    options = {"cwd": tmp_path_factory.mktemp("worker"), "env": environment(REDIS=redis)}
    with (
        Celery(broker=f"redis://{redis}", backend=f"redis://{redis}") as client,
        subprocess.Popen(argv, start_new_session=True, **options) as worker,
    ):

        def call(name, *arguments, **options):
            return client.send_task(f"celery_app.{name}", arguments, **options).get(HANG_SECONDS)

        call.worker = worker
        try:
            yield call
        finally:
            os.killpg(worker.pid, signal.SIGKILL)


def test_a_task_is_held_and_sees_its_request(call, kernel_log):
    result = call("held", "tea", task_id="job-1")
    child = result.pop("pid")
    assert result == {"id": "job-1", "word": "tea", "holder": "Job"}
    assert child != call.worker.pid
    assert not HAS_MODULE or confined_threads(child) == {}
    assert refusals(kernel_log) == [f"Job {SECRET}"]


def test_a_refusal_fails_its_own_task_and_no_other(call, kernel_log):
    for _ in range(3):
        with pytest.raises(PermissionError):
            call("read", SECRET)
        assert call("unconfined") is None
    assert refusals(kernel_log) == [f"Reader {SECRET}"] * 3


def test_a_task_that_may_reach_the_broker_can_retry(call, kernel_log):
    assert call("second_try") == [1, "Retrying"]
    assert refusals(kernel_log) == [f"Retrying {SECRET}"]


def test_numpy_works_after_the_fork(call, kernel_log):
    assert call("square", 300) == 300**3
    assert kernel_log.lines() == []
