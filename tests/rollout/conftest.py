# SPDX-License-Identifier: MIT
import logging
import os
import sys
import textwrap

import pytest

from support import run


@pytest.fixture
def records(caplog):
    """Returns the warnings that the logger `threadbox` has had in this test."""
    caplog.set_level(logging.WARNING, "threadbox")
    return lambda: [record for record in caplog.records if record.name == "threadbox"]


@pytest.fixture
def project(tmp_path):
    """Writes files into an empty directory, and runs Python there."""

    class Project:
        path = tmp_path

        def write(self, files):
            for name, text in files.items():
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"))

        def python(self, *arguments, **variables):
            return run([sys.executable, *arguments], cwd=tmp_path, env=os.environ | variables)

    return Project()
