# SPDX-License-Identifier: MIT
"""Opens the sample PDFs in the viewer, without and with its sandbox. Runs in the guest."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build/pdf-viewer"
SECURITYFS = Path("/sys/kernel/security/threadbox")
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


def expect(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"demo failed: {problem}")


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


def kernel_log() -> list[str]:
    log = subprocess.check_output(["dmesg", "--notime"], text=True)
    return [line for line in log.splitlines() if line.startswith("threadbox: ")]


def main() -> None:
    expect(SECURITYFS.is_dir(), "this kernel has no Threadbox: run `make demo-pdf-viewer`")
    with HTTPServer(SERVER, EntityHandler) as server, virtual_display() as display:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print("== Sandbox off ==")
        expect(view(display, "--no-sandbox", "normal.pdf", "hostile.pdf") == 0, "the viewer failed")
        expect(bool(requests), "the PDF should reach the server without the sandbox")

        print("\n== Sandbox on ==")
        requests.clear()
        earlier = len(kernel_log())
        status = view(display, "normal.pdf", "hostile.pdf")
        server.shutdown()
    expect(not requests, "the sandbox let the PDF reach the server")
    expect(status == -signal.SIGKILL, f"the viewer was not killed: its status is {status}")
    print("The server received nothing. The kernel killed the viewer, and logged why:")
    log = kernel_log()[earlier:]
    for line in log:
        print(f"  {line}")
    expect(any("net promise: denied" in line for line in log), "the kill was not for `net`")


if __name__ == "__main__":
    main()
