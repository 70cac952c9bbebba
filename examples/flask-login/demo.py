# SPDX-License-Identifier: MIT
"""Sends the same requests to app.py without and with its sandbox. Runs in the guest."""

import io
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from examples.narration import act, expect, require_guest
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

APP = Path(__file__).with_name("app.py")
PROFILE = "name: ada\npassword: engine\n"


class Client:
    def __init__(self, url: str, directory: Path) -> None:
        self.url = url
        self.directory = directory
        self.opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())

    def post(self, path: str, **fields: str | FileStorage) -> None:
        boundary, body = encode_multipart(fields)
        headers = {"Content-Type": f'multipart/form-data; boundary="{boundary}"'}
        try:
            reply = self.opener.open(urllib.request.Request(self.url + path, body, headers))
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            print(f"  POST {path:<9} -> {reply.status} {reply.read().decode()}")

    def register(self, profile: str) -> None:
        self.post("/register", profile=FileStorage(io.BytesIO(profile.encode()), "profile.yaml"))


@contextmanager
def serving(*options: str) -> Iterator[Client]:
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
            yield Client(url, Path(directory))
        except BaseException:
            errors.seek(0)
            sys.stderr.write(errors.read())
            raise
        finally:
            server.terminate()


def use_normally(client: Client) -> None:
    print("A normal upload, then a login and a logout:")
    client.register(PROFILE)
    client.post("/login", name="ada", password="engine")
    client.post("/logout")


def payload_runs(client: Client) -> bool:
    marker = client.directory / "payload-ran"
    payload = f"bio: !!python/object/apply:subprocess.check_call [[touch, {marker}]]"
    print(f"An upload that carries a command:\n  {payload}")
    client.register(PROFILE + payload)
    ran = marker.exists()
    print("  The command ran." if ran else "  The command did not run.")
    return ran


def main() -> None:
    require_guest("demo")
    for sandbox in (False, True):
        with act(sandbox) as options, serving(*options) as client:
            use_normally(client)
            ran = payload_runs(client)
            expect(ran != sandbox, "the command should run without the sandbox, and only then")
            print("The server goes on:")
            client.post("/login", name="ada", password="engine")


if __name__ == "__main__":
    main()
