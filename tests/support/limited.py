# SPDX-License-Identifier: MIT
"""Runs tbctl as root or as nobody, with or without a delegated cgroup."""

import json
import os
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.process import HANG_SECONDS, run

HIERARCHY = Path("/sys/fs/cgroup")
NOBODY = 65534
SETTINGS = [(kind, user) for kind in ("cgroup", "rlimits") for user in (0, NOBODY)]


@dataclass
class Caller:
    enforced_by: str
    user: int
    directory: Path
    cgroup: Path

    def become(self):
        (self.cgroup / "cgroup.procs").write_text("0")
        os.setgroups([])
        os.setgid(self.user)
        os.setuid(self.user)

    def options(self):
        environment = {**os.environ, "TMPDIR": str(self.directory)}
        return {"preexec_fn": self.become, "cwd": self.directory, "env": environment}

    def run(self, *words):
        """The result of tbctl run, and its stats."""
        result = run(["tbctl", "run", "--stats", "stats", *words], **self.options())
        text = (self.directory / "stats").read_text()
        assert text, result.stderr
        stats = json.loads(text)
        assert stats["enforced_by"] == self.enforced_by
        assert self.cgroups_left() == []
        assert (self.cgroup / "cgroup.procs").read_text() == ""
        return result, stats

    def wait_until_empty(self):
        deadline = time.monotonic() + HANG_SECONDS
        while "populated 1" in (self.cgroup.parent / "cgroup.events").read_text():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        # A killed tbctl leaves controllers on in a delegated cgroup, which nobody can then join.
        (self.cgroup / "cgroup.subtree_control").write_text("-memory -pids")

    def delegate(self):
        """Hands the caller's own cgroup over to it, as systemd's Delegate=yes does."""
        os.setxattr(self.cgroup, "user.delegate", b"1")
        for name in (".", "cgroup.procs", "cgroup.subtree_control"):
            os.chown(self.cgroup / name, self.user, self.user)

    def cgroups_left(self):
        return list(self.cgroup.parent.glob("**/tbctl-run-*"))


@contextmanager
def caller_with(enforced_by, user):
    control = HIERARCHY / "cgroup.subtree_control"
    added = {"memory", "pids"} - set(control.read_text().split())
    control.write_text("+memory +pids")
    parent = Path(tempfile.mkdtemp(dir=HIERARCHY))
    own = parent / "caller"
    own.mkdir()
    if enforced_by == "cgroup":
        (parent / "cgroup.subtree_control").write_text("+memory +pids")
    for path in (parent, parent / "cgroup.procs"):
        os.chown(path, user, user)
    try:
        with tempfile.TemporaryDirectory() as directory:
            os.chown(directory, user, user)
            caller = Caller(enforced_by, user, Path(directory), own)
            # Only root can see that its cgroup has no BPF programs, and so may go beside it.
            if enforced_by == "cgroup" and user:
                caller.delegate()
            yield caller
    finally:
        own.rmdir()
        parent.rmdir()
        for name in added:
            control.write_text(f"-{name}")
