# SPDX-License-Identifier: MIT
"""tbctl run --transaction, and tbctl commit."""

import itertools
import os
import random
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import run
from support.transactions import START, Site, tree

NOBODY = 65534
CHANGES = """echo x >>a; ln a h; rm -r d; mkdir d; ln -s ../a d/e; mkfifo p
chmod 755 ro; rm ro/c; mkdir ro/c; chmod 0 ro/c ro; touch -d @1.000000002 a"""
KILLER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
int raise(int), kill(int, int);
static int calls;
#define WRAP(f) long f(long a, long b, long c, long d, long e) { \\
    if (++calls == atoi(getenv("KILL_AT"))) getenv("CTRL_C") ? kill(0, 2) : raise(9); \\
    return ((long (*)(long, long, long, long, long))dlsym(RTLD_NEXT, #f))(a, b, c, d, e); }
WRAP(renameat) WRAP(unlinkat) WRAP(mkdirat) WRAP(linkat) WRAP(symlinkat) WRAP(mknodat)
WRAP(fchmodat) WRAP(utimensat) WRAP(sendfile) WRAP(renameat2)
"""


def times(top):
    return {path: path.lstat().st_ctime_ns for path in [top, *top.rglob("*")]}


# A store cannot live on /tmp, an overlay, so a commit there copies; on /dev/shm it renames.
@pytest.fixture(params=[("/dev/shm", 0), ("/tmp", NOBODY)], ids=["root-rename", "nobody-copy"])
def site(request):
    site = Site(*request.param)
    yield site
    shutil.rmtree(site.top)


def test_make_install_is_all_or_nothing(site):
    rules = "install:\n\tinstall -D -m 750 a bin/a\n\trm -r d\n\t$(LAST)\n\tln -s a bin/b\n"
    (site.top / "Makefile").write_text(rules)
    ours, direct = site.make("a,b:c\\ d"), site.make("direct", f"{START}; make -f ../Makefile")
    before = tree(ours), times(ours)
    broken = site.transact(ours, "make -f ../Makefile 'LAST=-touch ../outside'")
    assert (broken.status, (tree(ours), times(ours))) == (1, before), broken.stderr
    done = site.transact(ours, "make -f ../Makefile")
    assert (done.status, tree(ours)) == (0, tree(direct)), done.stderr


@pytest.mark.parametrize("seed", range(2))
def test_random_operations_match_a_direct_run(site, seed):
    choose = random.Random(seed).choice
    names = ["a", "d", "d/e", "d/e/b", "n", "n/m", "d/n", "ro/c"]
    forms = ["echo {2} >>{0}", "rm -rf {0}", "mkdir -p {0}", "chmod 750 {0}", "ln -T {0} {1}"]
    forms += ["ln -sT /absent/x {0}", "test -f {0} && mv -fT {0} {1}"]
    script = "\n".join(
        choose(forms).format(choose(names), choose(names), i) + " || :" for i in range(25)
    )
    ours, direct = site.make("ours"), site.make("direct", f"{START}\n{script}")
    done = site.transact(ours, script)
    assert (done.status, tree(ours)) == (0, tree(direct)), done.stderr


@pytest.fixture
def shim(site):
    path = site.top / "killer.so"
    assert run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=KILLER).status == 0
    return path


def test_ctrl_c_does_not_cut_a_commit_short(site, shim):
    expected = tree(site.make("direct", f"{START}\n{CHANGES}"))
    ours = site.make("ours")
    store = hold(site, ours, CHANGES)
    env = {**os.environ, "LD_PRELOAD": str(shim), "KILL_AT": "8", "CTRL_C": "1"}
    # Like a terminal, the shim signals a whole process group: tbctl gets one of its own.
    done = site.commit(ours, "--force", env=env, start_new_session=True)
    assert (done.status, tree(ours), store.exists()) == (0, expected, False), done.stderr


@pytest.mark.parametrize("parent", ["/dev/shm", "/tmp"], ids=["rename", "copy"])
def test_owners_and_holes_are_kept(parent):
    site = Site(parent, 0)
    ours = site.make("ours", "mkdir d; echo >d/old; chown 1:2 d d/old")
    script = """echo >>d/old; mkdir n; ln -s n l; mkfifo p; echo >f; chown -h 3:4 n l p f
        chmod 6755 f; truncate -s 32M sparse; echo data >>sparse; truncate -s 64M sparse"""
    done = site.transact(ours, script)
    assert done.status == 0, done.stderr
    states = {name: (ours / name).lstat() for name in ["d", "d/old", "n", "l", "p", "f"]}
    owners = [(state.st_uid, state.st_gid) for state in states.values()]
    assert owners == [(1, 2)] * 2 + [(3, 4)] * 4
    assert stat.S_IMODE(states["f"].st_mode) == 0o6755
    with (ours / "sparse").open("rb") as sparse:
        state = os.fstat(sparse.fileno())
        assert (state.st_size, os.pread(sparse.fileno(), 6, 32 << 20)) == (64 << 20, b"data\n\0")
        assert state.st_blocks * 512 < 8 << 20
    shutil.rmtree(site.top)


def test_a_commit_killed_at_any_step_is_finished(site, shim):
    expected = tree(site.make("direct", f"{START}\n{CHANGES}"))
    ours = site.make("ours")
    store = hold(site, ours, CHANGES)
    saved = Path(tempfile.mkdtemp(dir="/dev/shm"))
    run(["cp", "-a", store, ours, saved])
    for step in itertools.count(1):
        killer = {**os.environ, "LD_PRELOAD": str(shim), "KILL_AT": str(step)}
        cut = site.commit(ours, "--force", env=killer)
        unfinished = store.exists()
        done = site.commit(ours, *(["--force"] if not (store / "journal").exists() else []))
        assert (done.status, tree(ours)) == (0, expected), (step, cut.stderr, done.stderr)
        assert (ours / "a").stat().st_mtime_ns == 1_000_000_002
        assert not store.exists()
        if not unfinished:
            break
        shutil.rmtree(ours)
        restore = 'cp -a "$0/ours" "$1"; cp -a "$0/${2##*/}" "$2"'
        assert run(["sh", "-ec", restore, saved, ours, store]).status == 0
    shutil.rmtree(saved)
    assert step > 20


def hold(site, path, script, meanwhile=lambda path: (path / "d/e/b").write_text("theirs")):
    """Runs the script, and changes the directory before the commit. Returns the store."""
    argv = ["tbctl", "run", "-p", "rpath,proc", "--transaction", path, "sh", "-ec"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [*argv, f"{script}\necho; read x"], cwd=path, text=True, **pipes, **site.who
    ) as child:
        assert child.stdout.readline(), child.stderr.read()
        assert "locked" in site.commit(path).stderr
        meanwhile(path)
        errors = child.communicate("\n")[1]
    assert (child.returncode, "conflict" in errors) == (125, True), errors
    return Path(errors.split("changes are held in ")[-1].splitlines()[0])


def test_a_conflict_keeps_both_sides(site):
    ours = site.make("ours")
    hold(site, ours, "rm -r d; echo >new")
    assert "pending" in site.transact(ours, ":").stderr
    assert site.commit(ours).status == 1
    assert "added   new\n" in site.commit(ours, "--dry-run").stdout
    assert site.commit(ours, "--discard").status == 0
    assert ((ours / "d/e/b").read_text(), (ours / "new").exists()) == ("theirs", False)


def test_an_xattr_that_a_directory_got_meanwhile_is_a_conflict(site):
    ours = site.make("ours")
    hold(site, ours, "echo >d/new", lambda path: os.setxattr(path / "d", "user.tag", b"theirs"))
    assert os.getxattr(ours / "d", "user.tag") == b"theirs"
    os.removexattr(ours / "d", "user.tag")
    assert (site.commit(ours).status, (ours / "d/new").exists()) == (0, True)


@pytest.mark.parametrize(
    ("variable", "beneath"), [("XDG_STATE_HOME", "threadbox"), ("HOME", ".local/state/threadbox")]
)
def test_the_state_directory_holds_a_store_that_cannot_go_beside(variable, beneath):
    site = Site("/dev/shm", NOBODY, env={"PATH": os.environ["PATH"]})
    ours, home = site.make("ours"), site.make("home", ":")
    site.who["env"][variable] = str(home)
    site.top.chmod(0o555)
    assert hold(site, ours, "echo ours >d/e/b").parent == home / beneath
    assert site.commit(ours, "--force").status == 0
    assert ((ours / "d/e/b").read_text(), os.listdir(home / beneath)) == ("ours\n", [])
    shutil.rmtree(site.top)


def test_a_commit_follows_no_link_out(site):
    ours, outside = site.make("ours"), site.make("outside")
    before = times(outside)

    def swap(path):
        shutil.rmtree(path / "d")
        (path / "d").symlink_to(outside / "d")

    hold(site, ours, "echo ours >d/e/b", swap)
    assert site.commit(ours, "--force").status == 0
    assert (times(outside), (ours / "d/e/b").read_text()) == (before, "ours\n")


def test_dry_run_and_check(site):
    ours = site.make("ours")
    before, script = times(ours), "echo >a; rm d/e/b; mkdir n"
    listed = site.transact(ours, script, "--dry-run")
    assert (listed.status, listed.stdout) == (0, "changed a\nremoved d/e/b\nadded   n/\n")
    assert site.transact(ours, script, "--check", "test -e d/e/b").status == 1
    assert site.transact(ours, script, "--dry-run", "--check", "false").status == 1
    assert site.transact(ours, "touch ../outside || :", "--dry-run").status == 1
    assert times(ours) == before
    assert site.transact(ours, script, "--check", "test ! -e d/e/b && rmdir n").status == 0
    assert (ours / "n").is_dir()


def test_a_full_disk_loses_nothing(tmp_path):
    script = """mount -t tmpfs -o size=64k small "$0"; cd "$0"; echo old >a
        tbctl run -p proc --transaction . sh -c 'printf %99999s >a' || echo $?
        cat a; ls -A; mount -o remount,size=1m "$0"; tbctl commit .; wc -c <a"""
    done = run(["unshare", "-m", "sh", "-ec", script, tmp_path])
    assert done.stdout.split() == ["125", "old", "a", "99999"], done.stderr


@pytest.mark.parametrize(("path", "cause"), [("/absent", "No such"), ("/dev", "mounted beneath")])
def test_a_bad_directory_is_refused(path, cause):
    done = run(["tbctl", "run", "--transaction", path, "echo", "ran"])
    assert (done.status, done.stdout, cause in done.stderr) == (125, "", True)
