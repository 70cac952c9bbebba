# SPDX-License-Identifier: MIT
"""Sends the same offers to receive.py without and with its sandbox. Runs in the guest.

Twisted is slow to start under emulation, so both relays and the sender share this process.
"""

import io
import signal
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from twisted.internet.defer import Deferred
from twisted.internet.task import react
from twisted.internet.threads import deferToThread
from wormhole.cli.cmd_send import send
from wormhole_mailbox_server import server_tap as mailbox
from wormhole_transit_relay import server_tap as transit

from examples.narration import act, expect, require_guest
from examples.wormhole.loopback import MAILBOX_PORT, TRANSIT_PORT, configure

TEXT = "hello through the wormhole"
FILES = {"notes.txt": "milk", "album/one.txt": "first", "album/more/two.txt": "second"}
HOSTILE_NAME = "run:touch payload-ran"


def start_relays() -> None:
    for relay, port, more in (
        (mailbox, MAILBOX_PORT, ["--channel-db=:memory:"]),
        (transit, TRANSIT_PORT, []),
    ):
        options = relay.Options()
        options.parseOptions([f"--port=tcp:{port}:interface=127.0.0.1", *more])
        relay.makeService(options).startService()


async def send_all(offers: dict[str, str]) -> None:
    for code, offer in offers.items():
        config = configure("send", "--code", code, offer)
        config.stdout = config.stderr = io.StringIO()
        await send(config)


def run_receiver(arguments: list[str]) -> tuple[int, str]:
    command = [sys.executable, "-u", "-m", "examples.wormhole.receive", *arguments]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    return done.returncode, done.stdout


async def transfer(outbox: Path, inbox: Path, sandbox: bool) -> None:
    offers = [f"--text={TEXT}", *(f"{outbox}/{n}" for n in ("notes.txt", "album", HOSTILE_NAME))]
    by_code = {f"{n}-demo-code": offer for n, offer in enumerate(offers, 11 if sandbox else 1)}
    with act(sandbox) as options:
        print(f"Sending a text, a file, a directory, and a file named {HOSTILE_NAME!r}:")
        # Not awaited: a sender waits for ever on a receiver that was killed.
        Deferred.fromCoroutine(send_all(by_code))
        status, output = await deferToThread(run_receiver, [*options, f"--into={inbox}", *by_code])
        print(textwrap.indent(output, "  "), end="")
        expect(TEXT in output, "the text did not arrive")
        for name, content in FILES.items():
            expect((inbox / name).read_text() == content, f"{name} arrived damaged")
        print("The text, the file and the directory arrived.")
        ran = (inbox / "payload-ran").exists()
        print("The command ran." if ran else "The command did not run.")
        expect(ran != sandbox, "the command should run without the sandbox, and only then")
        expect(status == (-signal.SIGKILL if sandbox else 0), f"the receiver's status is {status}")


async def main(_reactor: object) -> None:
    start_relays()
    with tempfile.TemporaryDirectory() as outbox:
        for name, content in {**FILES, HOSTILE_NAME: "bait"}.items():
            Path(outbox, name).parent.mkdir(parents=True, exist_ok=True)
            Path(outbox, name).write_text(content)
        for sandbox in (False, True):
            with tempfile.TemporaryDirectory() as inbox:
                await transfer(Path(outbox), Path(inbox), sandbox)


if __name__ == "__main__":
    require_guest("demo-wormhole")
    react(main)
