# SPDX-License-Identifier: MIT
"""Directories to run transactions on, and a way to compare them."""

import os
import stat
import tempfile
from pathlib import Path

from support.process import run

START = "mkdir -p d/e ro; echo 1 >a; echo 2 >d/e/b; echo 3 >ro/c; chmod 555 ro"


def tree(top):
    found = {}
    for path in [top, *top.rglob("*")]:
        state = path.lstat()
        data = path.read_bytes() if stat.S_ISREG(state.st_mode) else None
        links = 0 if stat.S_ISDIR(state.st_mode) else state.st_nlink
        target = path.is_symlink() and path.readlink()
        found[str(path.relative_to(top))] = (state.st_mode, state.st_uid, links, data, target)
    return found


class Site:
    def __init__(self, parent, user, **options):
        self.top = Path(tempfile.mkdtemp(dir=parent))
        self.who = {"user": user, "group": user, "extra_groups": [], **options}
        os.chown(self.top, user, user)

    def make(self, name, script=START):
        path = self.top / name
        path.mkdir()
        os.chown(path, self.who["user"], self.who["group"])
        assert run(["sh", "-ec", script], cwd=path, **self.who).status == 0
        return path

    def transact(self, path, script, *flags, **options):
        argv = ["tbctl", "run", "-p", "rpath,proc", "--transaction", path, *flags]
        return run([*argv, "sh", "-ec", script], cwd=path, **self.who, **options)

    def commit(self, path, *flags, **options):
        return run(["tbctl", "commit", *flags, path], **self.who, **options)
