# SPDX-License-Identifier: MIT
"""Three policies, each of which may read one directory, and a request's record of its rights."""

import os
import threading
from contextlib import contextmanager
from pathlib import Path

from support.probe import can_read
from threadbox import Policy

COLOURS = ("red", "green", "blue")

for each in COLOURS:
    os.makedirs(each, exist_ok=True)
    Path(each, "file").touch()

ROUTES = {f"/{colour}": Policy("", colour, read=[colour]) for colour in COLOURS}

_in_flight = []


def readable():
    return [colour for colour in COLOURS if can_read(f"{colour}/file")]


@contextmanager
def visit(colour):
    """The request lets others run inside this block, and then its rights are tried."""
    report = {"pid": os.getpid(), "beside": sorted(set(_in_flight) - {colour})}
    _in_flight.append(colour)
    yield report
    report |= {"readable": readable(), "tid": threading.get_native_id()}
    _in_flight.remove(colour)


def hold(colour):
    """Keeps its thread in the sandbox until the test has opened and closed the FIFO."""
    with open(f"{colour}/fifo") as fifo:
        return fifo.read()
