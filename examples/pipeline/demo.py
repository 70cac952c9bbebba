# SPDX-License-Identifier: MIT
"""Counts rows in one sandbox, and sends the count from another."""

import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from examples.narration import act, expect, require_guest

ROWS = "1,positive\n2,negative\n3,positive\n"
received: list[str] = []


class Collector(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        received.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def send(source: str, sandbox: bool, address: str, directory: str) -> list[str]:
    reader = "tbctl run --read patients.csv -- " if sandbox else ""
    sender = f"tbctl run --connect {address} -- " if sandbox else ""
    script = (
        f"{reader}grep -c ,positive patients.csv | "
        f"{sender}curl -qs --data-binary @{source} http://{address}/"
    )
    print(f"$ {script}", flush=True)
    received.clear()
    subprocess.run(["sh", "-c", script], cwd=directory, check=False)
    print(f"  The server got {received}")
    return received


def main() -> None:
    require_guest("demo-pipeline")
    server = HTTPServer(("127.0.0.1", 0), Collector)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"127.0.0.1:{server.server_port}"
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "patients.csv").write_text(ROWS)
        for sandbox in (False, True):
            with act(sandbox):
                expect(send("-", sandbox, address, directory) == ["2\n"], "the count was lost")
                leaked = send("patients.csv", sandbox, address, directory)
                expect(leaked == ([] if sandbox else [ROWS]), f"the server got {leaked}")


if __name__ == "__main__":
    main()
