# SPDX-License-Identifier: MIT
"""Opens the sample PDFs in the viewer, without and with its sandbox. Runs in the guest."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from examples.narration import act, expect, require_guest

BUILD = Path(__file__).resolve().parents[2] / "build/pdf-viewer"
SERVER = ("127.0.0.1", 8642)  # MakeSamples.java writes this address into hostile.pdf.
# These options shorten the JVM's start under emulation.
JAVA = ["java", "-Xshare:auto", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

requests: list[str] = []


class EntityHandler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        requests.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"sent by the server")

    def log_message(self, format: str, *args: object) -> None:
        print(f"  The server received {self.requestline}")


@contextmanager
def virtual_display() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "480x360x24", "-nolisten", "tcp"]
    command += ["-noreset", "-extension", "GLX"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            assert xvfb.stdout
            number = xvfb.stdout.readline().strip()
            expect(bool(number), "Xvfb did not start")
            yield f":{number}"
        finally:
            xvfb.terminate()


def view(display: str, *arguments: str) -> int:
    """Runs the viewer until it has drawn its last file, and returns its exit status."""
    print(f"$ java Viewer {' '.join(arguments)}")
    classpath = f"{BUILD}/classes:{BUILD}/lib/*:{os.environ['CLASSPATH']}"
    with (
        # An empty home, so that every run starts with Swing's font cache cold.
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            [*JAVA, f"-Duser.home={home}", "-cp", classpath, "Viewer", "--quit", *arguments],
            cwd=BUILD,
            env={**os.environ, "DISPLAY": display},
            stdout=subprocess.PIPE,
            text=True,
        ) as viewer,
    ):
        assert viewer.stdout
        for line in viewer.stdout:
            print(f"  {line}", end="")
    return viewer.returncode


def main() -> None:
    require_guest("demo-pdf-viewer")
    with HTTPServer(SERVER, EntityHandler) as server, virtual_display() as display:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for sandbox in (False, True):
            with act(sandbox) as options:
                requests.clear()
                status = view(display, *options, "normal.pdf", "hostile.pdf")
                if not requests:
                    print("The server received nothing.")
                expect(bool(requests) != sandbox, "only an unconfined viewer should call out")
                expect(status == (-signal.SIGKILL if sandbox else 0), f"the status is {status}")
        server.shutdown()


if __name__ == "__main__":
    main()
