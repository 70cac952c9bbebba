# SPDX-License-Identifier: MIT
import sys
import textwrap

import pytest

from support import run


class Application:
    """A directory with a script that has never run, so that no cache is warm."""

    def __init__(self, directory):
        self.directory = directory
        self.launcher = []

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def run(self, source, *flags, cwd=None):
        script = self.write("main.py", source)
        return run(
            [*self.launcher, sys.executable, "-u", *flags, script], cwd=cwd or self.directory
        )

    def call(self, promises, setup, body, *flags, cwd=None, **options):
        """Runs `setup` unconfined, and prints what `body` returns in a sandbox."""
        lines = [
            "import threadbox",
            textwrap.dedent(setup),
            f"@threadbox.sandbox_function({promises!r}, **{options!r})",
            "def work():",
            textwrap.indent(textwrap.dedent(body), "    "),
            "print(work())",
        ]
        return self.run("\n".join(lines), *flags, cwd=cwd)


@pytest.fixture
def app(tmp_path):
    return Application(tmp_path / "app")
