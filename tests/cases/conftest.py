# SPDX-License-Identifier: MIT
import socket
import sys
from pathlib import Path

import pytest

from support import ROOT

HERE = Path(__file__).parent
QUICK_JVM = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xlog:disable"]
RUNNERS = {
    "c": [ROOT / "build/tests/cases-runner"],
    "python": [sys.executable, HERE / "runner.py"],
    "java": [*QUICK_JVM, "-cp", f"{ROOT}/build/java/*:{ROOT}/build/tests/cases-java", "Runner"],
}


@pytest.fixture(scope="module")
def runners():
    return RUNNERS


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    top = tmp_path_factory.mktemp("cases")
    (top / "in").mkdir()
    (top / "out").mkdir()
    (top / "in/file").touch()
    (top / "in/secret").touch()
    with (
        socket.create_server(("127.0.0.1", 0)) as first,
        socket.create_server(("127.0.0.1", 0)) as second,
        socket.create_server(str(top / "socket"), family=socket.AF_UNIX),
    ):
        yield {"dir": top, "port": first.getsockname()[1], "other_port": second.getsockname()[1]}
