# SPDX-License-Identifier: MIT
"""Sends the same requests to the C server without and with its sandbox. Runs in the guest."""

import subprocess
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from examples.narration import act, expect, require_guest

SERVER = Path(__file__).resolve().parents[2] / "build/examples/c-server"


def get(port: int, path: str) -> tuple[int, str]:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path)
        reply = connection.getresponse()
        body = reply.read().decode()
    print(f"  GET {path} -> {reply.status} {body or reply.reason}")
    return reply.status, body


def visit(site: Path, sandbox: bool) -> None:
    with (
        act(sandbox) as options,
        subprocess.Popen([SERVER, *options], cwd=site, stdout=subprocess.PIPE) as server,
    ):
        try:
            assert server.stdout
            port = int(server.stdout.readline())
            print("A page, a file outside the site, and the page again:")
            expect(get(port, "/index.txt") == (200, "welcome"), "the page was not served")
            wanted = (403, "") if sandbox else (200, "swordfish")
            expect(get(port, "/../secret.txt") == wanted, f"the answer should be {wanted}")
            expect(get(port, "/index.txt") == (200, "welcome"), "the server did not carry on")
        finally:
            server.terminate()


def main() -> None:
    require_guest("demo-c-server")
    with tempfile.TemporaryDirectory() as directory:
        site = Path(directory, "site")
        site.mkdir()
        (site / "index.txt").write_text("welcome")
        (site.parent / "secret.txt").write_text("swordfish")
        for sandbox in (False, True):
            visit(site, sandbox)


if __name__ == "__main__":
    main()
