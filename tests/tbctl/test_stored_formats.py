# SPDX-License-Identifier: MIT
"""Every release opens what 0.1.0 stored. The samples never change: a new format gets its own."""

import os
import shutil
from pathlib import Path

import pytest

from support import run
from threadbox import Policy

FIXTURES = Path(__file__).parent / "fixtures"
# The sample is what tbctl wrote for this directory, with a newline for each NUL.
OURS = Path("/dev/shm/s/ours")
STORE = Path("/dev/shm/s/.tbctl-0-12f6bf7005dd364c")
SAMPLE = FIXTURES / "store-version-1"
TREES = """umask 022; mkdir -p ours/kept ours/redone; mkdir -m 700 "$0" "$0/work"
    for name in changed gone redone/old; do echo old >ours/$name; done
    touch -d @1798210537.415884044 ours/changed ours/gone ours/redone/old
    mkdir "$0/upper"; cd "$0/upper"; mkdir kept redone; mknod -m 0 gone c 0 0
    echo new >changed; echo new >'kept/a b'; ln 'kept/a b' redone/link; ln -s changed symlink"""
LISTING = """changed changed
removed gone
added   kept/a b
removed redone/old
added   redone/link
added   symlink
"""


def records(name):
    return [line.split(" ") for line in (SAMPLE / name).read_text().splitlines()]


def store(name, lines):
    (STORE / name).write_text("".join(" ".join(fields) + "\0" for fields in lines))


@pytest.fixture
def held():
    OURS.parent.mkdir()
    assert run(["sh", "-ec", TREES, STORE], cwd=OURS.parent).status == 0
    os.setxattr(STORE / "upper/redone", "user.overlay.opaque", b"y")
    for name, text in {"version": "1\n", "directory": str(OURS), "held": ""}.items():
        (STORE / name).write_text(text)
    baseline = records("baseline")
    # Nobody can choose a file's inode number or ctime.
    for fields in baseline:
        state = (OURS / fields[-1]).stat()
        fields[4] = str(state.st_ino)
        fields[10:12] = map(str, divmod(state.st_ctime_ns, 10**9))
    store("baseline", baseline)
    yield
    shutil.rmtree(OURS.parent)


@pytest.fixture
def begun(held):
    """A forced commit, killed before it had replaced the file that changed outside."""
    (OURS / "changed").write_text("theirs\n")
    os.utime(OURS / "changed", ns=(0, 1798210545_559883786))
    store("journal", records("journal"))


@pytest.mark.parametrize("state", ["held", "begun"])
def test_a_version_1_store_is_committed_whole(state, request):
    request.getfixturevalue(state)
    listed = run(["tbctl", "commit", "--dry-run", OURS])
    assert (listed.status, listed.stdout) == (0, LISTING), listed.stderr
    done = run(["tbctl", "commit", OURS])
    assert (done.status, STORE.exists()) == (0, False), done.stderr
    files = {str(path.relative_to(OURS)): path for path in OURS.rglob("*") if path.is_file()}
    assert sorted(files) == ["changed", "kept/a b", "redone/link", "symlink"]
    assert {path.read_text() for path in files.values()} == {"new\n"}
    assert files["redone/link"].samefile(files["kept/a b"])
    assert files["symlink"].readlink() == Path("changed")


def test_a_version_1_baseline_shows_a_conflict(held):
    (OURS / "gone").write_text("new\n")
    done = run(["tbctl", "commit", OURS])
    assert (done.status, done.stderr.count("conflict:")) == (1, 1)
    assert "conflict: gone" in done.stderr


# A later format need not mark its state with the same files.
@pytest.mark.parametrize("mark", ["held", "another-mark"])
def test_a_newer_store_is_refused_and_left_alone(held, mark):
    def state():
        return {path: path.lstat().st_ctime_ns for path in OURS.parent.rglob("*")}

    (STORE / "version").write_text("2\n")
    (STORE / "held").rename(STORE / mark)
    before = state()
    for words in (
        ["commit", OURS],
        ["commit", "--force", "--discard", OURS],
        ["run", "--transaction", OURS, "true"],
    ):
        done = run(["tbctl", *words])
        assert (done.status, state()) == (125, before)
        assert f"{STORE} has a version that this tbctl does not know: use the" in done.stderr


def test_a_learned_version_1_policy_holds():
    app = Path("/dev/shm/app")
    for name in 'in "é"/a', 'in "é"/other', "out/b":
        (app / name).parent.mkdir(parents=True, exist_ok=True)
        (app / name).write_text(name[-1])
    argv = ["tbctl", "run", "--policy", FIXTURES / "learned-version-1.policy", "sh", "-c"]
    done = run([*argv, "cat 'in \"é\"/a' >out/b; cat 'in \"é\"/other'"], cwd=app)
    written = (app / "out/b").read_text()
    shutil.rmtree(app)
    assert (written, done.stdout, "was refused: read" in done.stderr) == ("a", "", True)


def test_a_policy_file_of_version_2_loads(monkeypatch):
    monkeypatch.setenv("SAMPLE_DIRECTORY", "/etc")
    file = FIXTURES / "sections-version-2.policy"
    parts = [Policy.load(file, name) for name in (None, "shop.reports:render", "Log in")]
    assert [(part.name, part.promises, part.rules) for part in parts] == [
        ("sample", {"rpath"}, {}),
        ("shop.reports:render", {"proc"}, {"read": ["/etc"]}),
        ("Log in", set(), {"connect": ["127.0.0.1:5432"]}),
    ]
