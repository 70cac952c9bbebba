# SPDX-License-Identifier: MIT
"""The CPU time of a whole magic-wormhole transfer, with the example's receiver confined or not."""

import functools
import gc
import io
import itertools
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, chdir
from pathlib import Path
from typing import Any
from unittest.mock import patch

from examples.wormhole.demo import FILES, TEXT, start_relays
from examples.wormhole.loopback import configure
from examples.wormhole.receive import PROMISES
from twisted.internet.task import react
from wormhole import _key
from wormhole.cli.cmd_receive import Receiver, receive
from wormhole.cli.cmd_send import send

import threadbox

from .measure import QUICK, prove

ROUNDS = 1 if QUICK else 5
CODE = "1-bench-code"


def same_keys() -> AbstractContextManager[object]:
    """The cost of key exchange varies with the keys, by more than the sandbox's whole cost."""
    seeded = functools.partial(_key.SPAKE2_Symmetric, entropy_f=random.Random(0).randbytes)
    return patch.object(_key, "SPAKE2_Symmetric", seeded)


def methods(confined: bool, witnesses: list[bool] | None) -> dict[str, Any]:
    """The receiver's methods. Each notes in `witnesses` whether the kernel had it confined."""

    def wrap(name: str, method: Callable[..., object]) -> Callable[..., object]:
        def witnessed(*arguments: object) -> object:
            assert witnesses is not None
            witnesses.append(threadbox.current() is not None)
            return method(*arguments)

        chosen = method if witnesses is None else witnessed
        return threadbox.sandbox_function(PROMISES[name], name)(chosen) if confined else chosen

    return {name: wrap(name, getattr(Receiver, name)) for name in PROMISES}


async def transfer(offer: str, expected: str, receiver: dict[str, Any]) -> int:
    sending = configure("send", "--code", CODE, offer)
    with tempfile.TemporaryDirectory() as inbox, chdir(inbox), patch.multiple(Receiver, **receiver):
        receiving = configure("receive", "--accept-file", CODE)
        output = sending.stdout = sending.stderr = io.StringIO()
        receiving.stdout = receiving.stderr = output
        with same_keys():
            start = time.process_time_ns()
            sent = send(sending)
            await receive(receiving)
            await sent
            cost = time.process_time_ns() - start
        prove(TEXT in output.getvalue() or os.path.exists(expected), f"{offer} arrives")
    return cost


async def compare(kind: str, offer: str, expected: str) -> None:
    sides = {"bare": False, "confined": True}
    # This round is the warm-up too.
    for confined in sides.values():
        witnesses: list[bool] = []
        await transfer(offer, expected, methods(confined, witnesses))
        prove(set(witnesses) == {confined}, f"only the confined receiver is confined ({kind})")
    receivers = {side: methods(confined, None) for side, confined in sides.items()}
    costs: dict[str, list[int]] = {side: [] for side in sides}
    for _, side in itertools.product(range(ROUNDS), sides):
        costs[side].append(await transfer(offer, expected, receivers[side]))
    for side, samples in costs.items():
        print(f"{kind}.{side}", round(statistics.median(samples)))


async def main(_reactor: object) -> None:
    start_relays()
    # A full collection costs more than the difference, and falls on either side by chance.
    gc.disable()
    with tempfile.TemporaryDirectory() as outbox:
        for name, content in FILES.items():
            Path(outbox, name).parent.mkdir(parents=True, exist_ok=True)
            Path(outbox, name).write_text(content)
        await compare("text", f"--text={TEXT}", "")
        await compare("file", f"{outbox}/notes.txt", "notes.txt")
        await compare("directory", f"{outbox}/album", "album/more/two.txt")


if __name__ == "__main__":
    react(main)
