# SPDX-License-Identifier: MIT
"""A commit keeps what changes outside while it is under way, and finds room on a full volume."""

import itertools
import os
import re
import shutil
import stat
import struct
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from support import run
from support.limited import NOBODY
from support.transactions import Site, tree

# In tbctl, this runs $OUTSIDE just before the first call that moves or removes $NAME: later than
# any check could be. It runs $THEN before the next such call, and kills after $KILL_AFTER more.
INTERLOPER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
int raise(int);
static int calls;
static void shell(const char *variable) {
    if (getenv(variable) && system(getenv(variable))) abort();
}
static void before(const char *one, const char *other) {
    if (strcmp(program_invocation_short_name, "tbctl")) return;
    if (!calls && strcmp(one, getenv("NAME")) && strcmp(other, getenv("NAME"))) return;
    if (++calls <= 2) shell(calls == 1 ? "OUTSIDE" : "THEN");
    if (getenv("KILL_AFTER") && calls == atoi(getenv("KILL_AFTER")) + 1) raise(9);
}
#define NEXT(f) ((int (*)(int, const char *, int, const char *, int))dlsym(RTLD_NEXT, #f))
int unlinkat(int a, const char *b, int c) { before(b, b); return NEXT(unlinkat)(a, b, c, 0, 0); }
int renameat(int a, const char *b, int c, const char *d) {
    before(b, d);
    return NEXT(renameat)(a, b, c, d, 0);
}
int renameat2(int a, const char *b, int c, const char *d, int flags) {
    if (flags && getenv("LIKE_NFS")) return errno = EINVAL, -1;
    before(b, d);
    return NEXT(renameat2)(a, b, c, d, flags);
}
"""
START = "mkdir d; echo old >d/f; echo old >z"


@pytest.fixture(scope="module")
def interloper():
    site = Site("/dev/shm", 0)
    site.top.chmod(0o755)
    path = site.top / "interloper.so"
    assert run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=INTERLOPER).status == 0
    yield path
    shutil.rmtree(site.top)


@pytest.fixture(params=[("/dev/shm", 0), ("/tmp", NOBODY)], ids=["root-rename", "nobody-copy"])
def site(request):
    site = Site(*request.param)
    yield site
    shutil.rmtree(site.top)


@pytest.fixture
def race(site, interloper):
    """Returns a new directory, and the result of a transaction on it that meets an interloper."""
    names = map(str, itertools.count())

    def race(script, outside, name="f", **variables):
        path = site.make(next(names), START)
        variables |= {"LD_PRELOAD": str(interloper), "NAME": name, "OUTSIDE": outside}
        return path, site.transact(path, f"{script}; echo ours >z", env=os.environ | variables)

    return race


def texts(top):
    return {name: facts[3].decode() for name, facts in tree(top).items() if facts[3] is not None}


@pytest.mark.parametrize(
    ("script", "outside", "name", "kept"),
    [
        ("echo ours >>d/f", "echo new >d/f", "f", {"d/f": "new\n"}),
        ("echo ours >>d/f", "echo new >n; touch -r d/f n; mv n d/f", "f", {"d/f": "new\n"}),
        ("echo ours >>d/f", "rm d/f", "f", {}),
        ("rm d/f", "echo new >d/f", "f", {"d/f": "new\n"}),
        ("echo ours >d/n", "echo new >d/n", "n", {"d/f": "old\n", "d/n": "new\n"}),
        ("rm -r d; echo ours >d", "echo new >d/n", "f", {"d/n": "new\n"}),
    ],
    ids=["written", "replaced", "removed", "written-not-removed", "made", "filled"],
)
def test_a_change_at_the_last_moment_is_kept(site, race, script, outside, name, kept):
    path, done = race(script, outside, name)
    assert (done.status, texts(path)) == (125, kept | {"z": "ours\n"}), done.stderr
    assert done.stderr.count("conflict: d") == 1
    assert site.commit(path, "--force").status == 0
    assert tree(path) == tree(site.make("direct", f"{START}; {script}; echo ours >z"))


def test_a_writer_that_had_opened_the_file_is_waited_for(race):
    writer = "exec 3>>d/f; (while ! read -r l <d/f || [ $l = old ]; do :; done; echo late >&3) &"
    path, done = race("echo ours >d/f", writer)
    assert (done.status, texts(path)["d/f"]) == (125, "old\nlate\n"), done.stderr


def test_two_changes_around_the_swap_are_both_kept(race):
    path, done = race("echo ours >d/f", "echo first >d/f", THEN="echo second >n; mv n d/f")
    assert sorted(texts(path).values()) == ["first\n", "ours\n", "second\n"]
    assert (done.status, "f.kept-" in done.stderr) == (125, True)


@pytest.mark.parametrize(("outside", "text"), [(":", "ours\n"), ("echo new >d/f", "new\n")])
def test_a_file_system_that_cannot_exchange(race, outside, text):
    path, done = race("echo ours >d/f", outside, LIKE_NFS="1")
    assert texts(path) == {"d/f": text, "z": "ours\n"}, done.stderr


@pytest.mark.parametrize("script", ["echo ours >d/f", "rm d/f"])
@pytest.mark.parametrize("outside", [":", "echo new >d/f"])
def test_a_kill_around_the_swap_loses_nothing(site, race, script, outside):
    ours = {"d/f": "ours\n"} if "ours" in script else {}
    for calls in range(1, 4):
        path, _ = race(script, outside, KILL_AFTER=str(calls))
        done = site.commit(path)
        if outside == ":":
            assert (done.status, texts(path)) == (0, ours | {"z": "ours\n"}), (calls, done.stderr)
        else:
            assert (done.status, texts(path)["d/f"]) == (1, "new\n"), (calls, done.stderr)
            assert sorted(texts(path)) == ["d/f", "z"]


def test_discarding_after_a_kill_puts_their_file_back(site, race):
    path, _ = race("echo ours >d/f", "echo new >d/f", KILL_AFTER="1")
    assert site.commit(path, "--discard", "--force").status == 0
    assert texts(path) == {"d/f": "new\n", "z": "old\n"}


@pytest.mark.parametrize(("script", "status"), [(":", 0), ("chmod 777 d", 125)])
def test_a_directory_keeps_a_mode_that_it_gets_meanwhile(site, race, script, status):
    path, done = race(f"echo ours >d/f; {script}", "chmod 700 d")
    assert (done.status, stat.S_IMODE((path / "d").stat().st_mode)) == (status, 0o700)
    assert site.commit(path).status == bool(status)


def test_a_directory_keeps_an_xattr_that_it_gets_meanwhile(site, race):
    path, _ = race("echo ours >d/f", ":", KILL_AFTER="1")
    entries = [(0x01, 7, -1), (0x04, 0, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr(path / "d", "system.posix_acl_default", acl)
    done = site.commit(path)
    assert (done.status, "conflict: d " in done.stderr) == (1, True)
    assert os.getxattr(path / "d", "system.posix_acl_default") == acl


def test_a_directory_that_is_made_again_survives_a_forced_commit(site, race):
    path, _ = race("rm -r d; echo ours >n", "echo new >n", "n")
    assert run(["sh", "-c", "mkdir d; echo mine >d/mine"], cwd=path, **site.who).status == 0
    assert site.commit(path, "--force").status == 0
    assert texts(path) == {"d/mine": "mine\n", "n": "ours\n", "z": "ours\n"}


def test_only_force_overwrites_a_conflict_that_was_reported(site, race):
    path, _ = race("echo ours >>d/f", "rm d/f")
    assert (site.commit(path).status, texts(path)) == (1, {"z": "ours\n"})


def test_discarding_keeps_a_renamed_file_that_has_lost_its_old_name(site, race):
    path, _ = race("mv d/f n", "echo new >n", "n")
    done = site.commit(path, "--discard", "--force")
    assert (done.status, texts(path)) == (0, {"n": "new\n", "z": "ours\n"})
    kept = Path(re.search(r"are kept in (.*): remove", done.stderr)[1])
    assert (kept / "n").read_text() == "old\n"


def test_discarding_after_a_kill_between_two_moves_leaves_a_file(site, race):
    for calls in range(1, 4):
        path, _ = race("echo ours >d/f", ":", LIKE_NFS="1", KILL_AFTER=str(calls))
        assert site.commit(path, "--discard", "--force").status == 0
        assert texts(path)["d/f"] in ("old\n", "ours\n"), calls


def test_a_dry_run_with_a_conflict_exits_as_the_real_run_would(site):
    path = site.make("ours", START)
    argv = ["tbctl", "run", "--transaction", path, "--dry-run", "sh", "-c", ": >z; echo; read _"]
    with Popen(argv, cwd=path, stdin=PIPE, stdout=PIPE, **site.who) as tbctl:
        tbctl.stdout.readline()
        (path / "z").write_text("new")
        tbctl.communicate(b"\n")
    assert tbctl.returncode == 125


def test_removing_one_link_is_no_change_to_the_others(site):
    path = site.make("ours", "echo old >a; ln a b; ln a c")
    done = site.transact(path, "rm a c; echo ours >n; mv n b")
    assert (done.status, texts(path)) == (0, {"b": "ours\n"}), done.stderr


def on_small_volume(path, script):
    setup = """mount -t tmpfs -o size=256k small "$0"; cd "$0"
        fill() { head -c "$1" /dev/zero >"$2"; }; fill 200000 v2"""
    done = run(["unshare", "-m", "sh", "-ec", f"{setup}\n{script}\nstat -c %n=%s $(ls -A)", path])
    return done.stdout.split(), done.stderr


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("mv v2 v10", ["v10=200000"]),
        ("mv v2 v10; echo >v2", ["v10=200000", "v2=1"]),
        ("echo >>v2", ["v2=200001"]),
    ],
    ids=["removed", "shrunk", "replaced"],
)
def test_a_nearly_full_volume_takes_what_fits_in_the_end(tmp_path, script, files):
    transaction = f"tbctl run -p rpath,proc --transaction . sh -ec '{script}'"
    found, errors = on_small_volume(tmp_path, transaction)
    assert found == files, errors
