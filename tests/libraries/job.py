# SPDX-License-Identifier: MIT
"""What a row of the manual's table stands for. Each library has a module of jobs in jobs/."""

import importlib
import random
import re
from pathlib import Path

ROWS = 20_000


class Job:
    """A subclass's docstring is its text in the table. It runs in the application's directory."""

    # The fixtures that start the servers which the job talks to.
    servers = ()
    # The library starts a pool of its own, which keeps the sandbox.
    leaves_threads = False

    def prepare(self):
        """Makes the inputs. This runs in another process, so that the library stays unused."""

    def start(self):
        """Is the application's start-up, which comes before any sandbox."""

    def work(self):
        """Is confined, and may be a coroutine function."""
        raise NotImplementedError

    def check(self, result):
        """Asserts that the result and the files are right, outside the sandbox."""
        raise NotImplementedError


def module_name(library):
    return "with_" + re.sub(r"\W", "_", library.lower())


def jobs_of(library):
    module = importlib.import_module(f"libraries.jobs.{module_name(library)}")
    classes = [each for each in vars(module).values() if isinstance(each, type)]
    return {
        each.__doc__: each()
        for each in classes
        if issubclass(each, Job) and each.__module__ == module.__name__ and each.__doc__
    }


def sample_files():
    """The names and contents of a tree of 2 MB that does not compress."""
    source = random.Random(1)
    return {f"part{n % 5}/file{n}.bin": source.randbytes(40_000) for n in range(50)}


def write_files(top, files):
    for name, data in files.items():
        Path(top, name).parent.mkdir(parents=True, exist_ok=True)
        Path(top, name).write_bytes(data)


def read_files(top):
    paths = (path for path in Path(top).rglob("*") if path.is_file())
    return {str(path.relative_to(top)): path.read_bytes() for path in paths}


def write_orders_as_xml(path):
    orders = "".join(f'<order id="{n}"><price>{n}</price></order>' for n in range(ROWS))
    Path(path).write_text(f'<?xml version="1.0" encoding="cp1252"?><orders>{orders}</orders>')
