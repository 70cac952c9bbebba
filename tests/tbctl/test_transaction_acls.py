# SPDX-License-Identifier: MIT
"""Without root, a held file gets the mode and the ACLs that a direct one gets."""

import os
import shutil
import struct

import pytest

from support import run
from support.limited import NOBODY
from support.transactions import Site, tree

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
SCRIPT = """umask 022; echo >new; mkdir -p n/m; echo >n/m/new; echo >sub/new; mkdir sub/n
    echo >>shared; rm again; echo >again; rm -r redone; mkdir redone; echo >redone/new
    echo >sub/moving; mv sub/moving moved; mkdir sub/going; mv sub/going gone"""


def acl_for(user):
    entries = [(0x01, 7, -1), (0x02, 7, user), (0x04, 0, -1), (0x10, 7, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def xattrs(top):
    return {
        str(path.relative_to(top)): {name: os.getxattr(path, name) for name in os.listxattr(path)}
        for path in [top, *top.rglob("*")]
    }


@pytest.mark.parametrize("parent", ["/dev/shm", "/tmp"], ids=["rename", "copy"])
def test_held_files_match_direct_ones(parent):
    site = Site(parent, NOBODY)
    ours, direct = (site.make(name, "mkdir sub redone; echo | tee shared >again") for name in "ab")
    for top in ours, direct:
        os.setxattr(top, DEFAULT, acl_for(33))
        os.setxattr(top / "sub", DEFAULT, acl_for(34))
        os.setxattr(top / "shared", ACCESS, acl_for(35))
    assert run(["sh", "-ec", SCRIPT], cwd=direct, **site.who).status == 0
    done = site.transact(ours, SCRIPT, "--check", "echo >seen; test $(stat -c %a seen) = 660")
    assert (done.status, tree(ours), xattrs(ours)) == (0, tree(direct), xattrs(direct)), done.stderr
    shutil.rmtree(site.top)


def test_a_store_that_cannot_hold_the_acl_is_refused(tmp_path):
    # The guest has no file system with user xattrs but no ACLs, so this library stands for one.
    source = """#include <errno.h>
        int lsetxattr(const char *path, const char *name)
        { errno = EOPNOTSUPP; return *name == 's' ? -1 : 0; }"""
    library, top = tmp_path / "no-acls.so", tmp_path / "top"
    assert run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source).status == 0
    top.mkdir()
    os.setxattr(top, DEFAULT, acl_for(33))
    env = {**os.environ, "LD_PRELOAD": str(library)}
    done = run(["tbctl", "run", "--transaction", top, "echo", "ran"], env=env)
    assert (done.status, done.stdout, "cannot hold the" in done.stderr) == (125, "", True)
