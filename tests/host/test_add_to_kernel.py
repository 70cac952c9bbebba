# SPDX-License-Identifier: MIT
import subprocess

import pytest

from support import ROOT

EDITED = [
    "security/Kconfig",
    "security/Makefile",
    "include/linux/lsm_count.h",
    "include/uapi/linux/lsm.h",
    "Documentation/userspace-api/index.rst",
    "Documentation/userspace-api/ioctl/ioctl-number.rst",
    "tools/testing/selftests/Makefile",
    "tools/testing/selftests/lsm/lsm_list_modules_test.c",
]
OPENING = [
    "fs/ecryptfs/file.c",
    "fs/ecryptfs/kthread.c",
    "fs/exportfs/expfs.c",
    "security/integrity/ima/ima_crypto.c",
]


@pytest.fixture
def tree(tmp_path):
    """The real tree's files that the script edits, with every trace of Threadbox taken out."""
    script = '. scripts/kernel-lib.sh && copy_unedited "$(kernel_tree)" "$1"'
    subprocess.run(["bash", "-c", script, "test", tmp_path], cwd=ROOT, check=True)
    return tmp_path


def add(tree):
    return subprocess.run(
        [ROOT / "scripts/add-to-kernel.sh", tree], capture_output=True, text=True, check=False
    )


def snapshot(tree):
    files = (path for path in tree.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_adds_the_module(tree):
    assert not any("threadbox" in (tree / name).read_text().lower() for name in EDITED)
    assert add(tree).returncode == 0
    assert all("threadbox" in (tree / name).read_text().lower() for name in EDITED)
    for name in ("security/threadbox/Makefile", "include/uapi/linux/threadbox.h"):
        assert (tree / name).read_bytes() == (ROOT / name).read_bytes()
    lines = (tree / "security/Kconfig").read_text().splitlines()
    defaults = [line for line in lines if 'default "landlock,' in line]
    assert {line.count(",threadbox") for line in defaults} == {1}


def test_a_second_run_touches_nothing(tree):
    add(tree)
    before = snapshot(tree)
    assert add(tree).returncode == 0
    assert snapshot(tree) == before


def test_an_update_removes_old_sources_and_keeps_objects(tree):
    add(tree)
    module = tree / "security/threadbox"
    (module / "old.c").touch()
    (module / "built.o").touch()
    assert add(tree).returncode == 0
    assert not (module / "old.c").exists()
    assert (module / "built.o").exists()


@pytest.mark.parametrize(
    ("missing", "message"),
    [("security/Kconfig", "not a Linux source tree"), ("include/linux/lsm_count.h", "older than")],
)
def test_an_unsupported_tree_is_left_alone(tree, missing, message):
    (tree / missing).unlink()
    before = snapshot(tree)
    done = add(tree)
    assert done.returncode == 1
    assert message in done.stderr
    assert snapshot(tree) == before


def test_an_unknown_layout_is_named(tree):
    (tree / "security/Makefile").write_text("")
    done = add(tree)
    assert done.returncode == 1
    assert "security/Makefile has an unknown layout" in done.stderr


def test_one_open_in_each_file_becomes_the_kernels_own(tree):
    def counts():
        return [(tree / name).read_text().count("kernel_file_open(") for name in OPENING]

    assert counts() == [0] * len(OPENING)
    assert add(tree).stderr == ""
    assert counts() == [1] * len(OPENING)


@pytest.mark.parametrize("text", ["\tother = dentry_open(a);\n", "\tfile = dentry_open(a);\n" * 2])
def test_an_open_that_is_not_recognized_is_named_and_left_alone(tree, text):
    (tree / "fs/exportfs/expfs.c").write_text(text)
    (tree / "fs/ecryptfs/file.c").unlink()
    done = add(tree)
    assert done.returncode == 0
    assert done.stderr.count("unknown layout") == 1
    assert "fs/exportfs/expfs.c has an unknown layout" in done.stderr
    assert (tree / "fs/exportfs/expfs.c").read_text() == text
