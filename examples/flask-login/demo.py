# SPDX-License-Identifier: MIT
"""Sends the same requests to app.py without and with its sandbox. Runs in the guest."""

import signal
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

APP = Path(__file__).with_name("app.py")
SECURITYFS = Path("/sys/kernel/security/threadbox")
PROFILE = "name: ada\npassword: engine\n"


class Client:
    def __init__(self, url: str, directory: Path) -> None:
        self.url = url
        self.directory = directory
        self.opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())

    def post(self, path: str, **fields: str | FileStorage) -> None:
        boundary, body = encode_multipart(fields)
        headers = {"Content-Type": f'multipart/form-data; boundary="{boundary}"'}
        with self.opener.open(urllib.request.Request(self.url + path, body, headers)) as reply:
            print(f"  POST {path:<9} -> {reply.status} {reply.read().decode()}")

    def register(self, profile: str) -> None:
        upload = self.directory / "profile.yaml"
        upload.write_text(profile)
        with upload.open("rb") as stream:
            self.post("/register", profile=FileStorage(stream, upload.name))


@contextmanager
def serving(*options: str) -> Iterator[tuple[subprocess.Popen[str], Client]]:
    with (
        tempfile.TemporaryDirectory() as directory,
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            [sys.executable, "-B", APP, *options], stdout=subprocess.PIPE, stderr=errors, text=True
        ) as server,
    ):
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            expect(bool(url), "the server did not start")
            yield server, Client(url, Path(directory))
        except BaseException:
            errors.seek(0)
            sys.stderr.write(errors.read())
            raise
        finally:
            server.terminate()


def expect(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"demo failed: {problem}")


def use_normally(client: Client) -> None:
    print("A normal upload, then a login and a logout:")
    client.register(PROFILE)
    client.post("/login", name="ada", password="engine")
    client.post("/logout")


def payload_runs(client: Client) -> bool:
    marker = client.directory / "payload-ran"
    payload = f'bio: !!python/object/apply:os.system ["touch {marker}"]'
    print(f"An upload that carries a command:\n  {payload}")
    try:
        client.register(PROFILE + payload)
    except ConnectionError:
        print("  POST /register -> the connection was closed")
    ran = marker.exists()
    print("  The command ran." if ran else "  The command did not run.")
    return ran


def kernel_log() -> list[str]:
    log = subprocess.check_output(["dmesg", "--notime"], text=True)
    return [line for line in log.splitlines() if line.startswith("threadbox: ")]


def main() -> None:
    expect(SECURITYFS.is_dir(), "this kernel has no Threadbox: run `make demo`")
    print("== Sandbox off ==")
    with serving("--no-sandbox") as (_, client):
        use_normally(client)
        expect(payload_runs(client), "the command should run without the sandbox")

    print("\n== Sandbox on ==")
    earlier = len(kernel_log())
    with serving() as (server, client):
        use_normally(client)
        expect(not payload_runs(client), "the sandbox let the command run")
        expect(server.wait(timeout=60) == -signal.SIGKILL, "the server was not killed")
    print("The kernel killed the server, and logged why:")
    for line in kernel_log()[earlier:]:
        print(f"  {line}")


if __name__ == "__main__":
    main()
