# SPDX-License-Identifier: MIT
"""Held changes, conflicts that are found without a snapshot, and renamed directories."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.host_user import products
from support.transactions import tree

RUN = "tbctl run -p rpath,proc,threading --on-violation deny --transaction ."
# $PRETEND names a circumstance that a test cannot bring about.
PRETENDER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#define NEXT(f) ((int (*)())dlsym(RTLD_NEXT, #f))
#define PRETENDS(what) !strcmp(getenv("PRETEND"), what)
int poll(void *fds, long count, int timeout) {
    if (PRETENDS("killed-survey") && count == 2 && !timeout) _exit(1);
    return NEXT(poll)(fds, count, PRETENDS("slow-survey") && count == 2 && !timeout ? -1 : timeout);
}
int fstatfs(int fd, long *system) {
    int result = NEXT(fstatfs)(fd, system);
    if (PRETENDS("nfs") && system[2]) *system = 0x6969;
    return result;
}
int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = NEXT(clock_gettime)(clock, time);
    if (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE) return result;
    if (PRETENDS("set-back-before")) time->tv_sec -= 3600;
    if (PRETENDS("set-back-during") && access("../stepped", F_OK)) time->tv_sec += 3600;
    return result;
}
"""


@pytest.fixture(scope="module")
def pretender():
    path = products() / "pretender.so"
    compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(compiler, input=PRETENDER, text=True, check=True)
    return path


def shell(user, directory, script, *arguments):
    if not (user.home / directory).exists():
        user.run("mkdir", directory)
    done = user.run("sh", "-ec", script, "sh", *arguments, cwd=user.home / directory)
    assert done.returncode == 0, done.stderr
    return done


def listed(user, *flags):
    done = user.run("tbctl", "commit", "--json", *flags, "ours")
    return done.returncode, json.loads(done.stdout)


def test_held_changes_are_listed_and_then_match_a_direct_run(user):
    start = "mkdir d; echo 1 >a; echo 2 >d/b"
    script = r"""echo 3 >>a; rm -r d; mkdir n; echo >"$(printf 'n/"\n\033\377')" """
    shell(user, "direct", f"{start}; {script}")
    shell(user, "ours", start)
    ours = user.home / "ours"
    before = tree(ours)
    held = shell(user, "ours", f'{RUN} --hold sh -ec "$1"', script)
    assert (held.stdout, f"tbctl commit {ours}" in held.stderr) == ("", True)
    changes = [("changed", "a", False), ("removed", "d/b", False), ("removed", "d", True)]
    changes += [("added", "n", True), ("added", 'n/"\n\033\\xff', False)]
    keys = "change", "path", "is_directory", "conflict"
    changes = [dict(zip(keys, (*change, False), strict=True)) for change in changes]
    assert listed(user) == (0, {"directory": str(ours), "state": "held", "changes": changes})
    assert user.run("tbctl", "commit", "--json", "--discard", ours).returncode == 125
    assert tree(ours) == before
    shell(user, "ours", "tbctl commit .")
    assert tree(ours) == tree(user.home / "direct")
    assert listed(user, "--dry-run") == (
        0,
        {"directory": str(ours), "state": "none", "changes": []},
    )


# Each case has a directory with d/f and d/g in it. The columns are what the command does there,
# what is done outside meanwhile, and the conflict.
SAVE = "echo >d/n; mv d/n d/g; echo >n"
CASES = {
    "written": ("echo >>d/f", "echo new >d/f", "d/f"),
    "written-with-old-time": ("rm d/f", "echo new >d/f; touch -r d/g d/f", "d/f"),
    "removed": ("echo >>d/f", "rm d/f", "d/f"),
    "replaced-and-removed": ("echo >d/n; mv d/n d/f", "rm d/f", "d/f"),
    "renamed-over": ("echo >>d/f", "mv d/g d/f", "d/f"),
    "linked": ("echo >>d/f", "ln d/f h", "d/f"),
    "made": ("echo >d/n", "echo >d/n", "d/n"),
    "parent-moved": ("echo >d/n", "mv d x", "d"),
    "parent-swapped": ("echo >>d/f", "mv d x; mv e d; echo >d/n", "d/f"),
    "filled": ("rm -r d", "echo >d/n", "d/n"),
    "both-modes": ("chmod 700 d", "chmod 750 d; echo >d/n", "d"),
    "moved-and-written": ("mv d x", "echo new >d/f", "d/f"),
    "saved": ("echo >>d/f; echo >d/new; chmod 700 d", SAVE, None),
    "saved-and-renamed": ("mv d/f d/h", SAVE, None),
    "mode": ("echo >>d/f", f"chmod 750 d; {SAVE}", None),
    "both-made": ("mkdir n; echo >n/a", "mkdir n; echo >n/b", None),
}


def hold_during(user, script, outside, pretender=None, pretend=""):
    """Returns the paths of the conflicts."""
    preload = f"LD_PRELOAD={pretender} PRETEND={pretend}" if pretend else ""
    race = f"""mkfifo ../ready; {{ read _ <../ready; (eval "$2"); echo; }} |
        {preload} {RUN} --hold sh -ec "$1; echo; read _" >../ready"""
    shell(user, "ours", race, script, outside)
    status, listing = listed(user)
    conflicts = {change["path"] for change in listing["changes"] if change["conflict"]}
    assert status == bool(conflicts)
    return conflicts


def race_cases(user, cases, *pretence):
    """The cases lie behind more directories than a run surveys before it starts."""
    for number in range(64):
        (user.home / f"ours/{number}").mkdir(parents=True)
    files = ["d/f", "d/g", "e/f"]
    user.make({f"ours/0/0/{name}/{file}": "old\n" for name in cases for file in files})
    script, outside = (
        "; ".join(f"(cd 0/0/{name}; {CASES[name][side]})" for name in cases) for side in (0, 1)
    )
    return {path.removeprefix("0/0/") for path in hold_during(user, script, outside, *pretence)}


def expected(cases):
    return {f"{name}/{CASES[name][2]}" for name in cases if CASES[name][2]}


def test_only_real_conflicts_are_found(user):
    assert race_cases(user, CASES) == expected(CASES)
    shell(user, "ours", "tbctl commit --discard .")


@pytest.fixture
def caller(user):
    yield user
    user.run("tbctl", "commit", "--discard", "ours")


# These do not depend on who runs them.
as_caller = pytest.mark.parametrize("user", [os.geteuid()], indirect=True)


@as_caller
def test_no_conflict_is_missed_where_the_survey_has_not_been(caller, pretender):
    found = race_cases(caller, CASES, pretender, "slow-survey")
    assert found > expected(CASES)
    assert "may have changed" in caller.run("tbctl", "commit", "ours").stderr


@as_caller
def test_without_the_survey_every_change_is_a_conflict(caller, pretender):
    caller.make({"ours/a": "old"})
    assert hold_during(caller, "echo >a; echo >n", ":", pretender, "killed-survey") == {"a", "n"}
    assert shell(caller, "ours", "tbctl commit --force .; cat a n").stdout == "\n\n"


@as_caller
@pytest.mark.parametrize("pretend", ["set-back-before", "set-back-during", "nfs"])
def test_a_clock_that_cannot_be_trusted(caller, pretender, pretend):
    caller.make({"ours/a": "old", "ours/b": "old"})
    changed = set() if pretend == "set-back-before" else {"a"}
    outside = ": >../stepped; echo new >a" if changed else ":"
    assert hold_during(caller, "echo >a; echo >b", outside, pretender, pretend) == changed


@as_caller
def test_the_baseline_has_only_what_the_command_changed(caller):
    caller.make({"ours/a": "old", "ours/b": "old", "ours/d/c": "old"})
    assert hold_during(caller, "echo >a", ":") == set()
    (caller.home / "ours/a").unlink()
    refused = caller.run("tbctl", "commit", "ours")
    store = Path(refused.stderr.split("changes are held in ")[-1].splitlines()[0])
    records = (store / "baseline").read_text().split("\0")[:-1]
    assert (refused.returncode, [record.split()[-1] for record in records]) == (1, [".", "a"])


def test_a_directory_that_was_there_is_renamed(user):
    start = """mkdir -p d/s/t p/q empty x y; echo 1 | tee d/a d/gone d/s/t/b p/q/c x/x >y/y
        ln -s a d/l; mkfifo d/p; chmod 4750 d/a; chmod 555 d/s/t; touch -d @1 d/a d/s
        git init -q; git add d"""
    script = """rm d/gone; git rm -q --cached d/gone; git mv d e; test ! -e d; ls -A e
        perl -e 'rename "e/s", "s" and rename "p/q", "empty" and rename "p", "d" or die $!;
            my @names = qw(x y); syscall(SYSCALL, -100, $names[0], -100, $names[1], 2) and die $!'
        git ls-files; rm -r .git; stat -c %Y e/a s"""
    script = script.replace("SYSCALL", "316" if os.uname().machine == "x86_64" else "276")
    direct = shell(user, "direct", f"{start}; {script}")
    check = "--check 'test $(ls e | wc -l) = 3'"
    ours = shell(user, "ours", f'{start}; {RUN} --write /dev/null {check} sh -ec "$1"', script)
    assert (ours.stdout, tree(user.home / "ours")) == (direct.stdout, tree(user.home / "direct"))


def test_a_rename_that_fails_changes_and_reveals_nothing(user):
    user.make({f"ours/{name}": "old" for name in ["d/secret", "d/a", "full/a", "e/a", "used/a"]})
    script = """try() { perl -e 'print rename(shift, shift) ? "moved\\n" : "stays\\n"' "$@"; }
        try d n; try e full; try e e/n; try e ../n; cat d/secret n/secret || :
        cd used; try ../used ../n; cat a"""
    done = shell(user, "ours", f'{RUN} --hide d/secret --dry-run sh -ec "$1"', script)
    assert done.stdout == "stays\n" * 5 + "oldchanged used/a\n"
    assert "used in one step: something in it is open, is a working directory" in done.stderr
