# SPDX-License-Identifier: MIT
"""tmp: a sandbox has its own temporary files, and nobody else's."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import openpyxl
import pytest

import threadbox
from threadbox import sandbox_function

# A file's birth time comes from a clock that moves once a tick.
TICKS = 0.03


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    directory = tmp_path / "tmp"
    (directory / "older").mkdir(parents=True)
    (directory / "secret").write_text("secret")
    (directory / "older/secret").write_text("secret")
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    time.sleep(TICKS)
    return directory


def with_tmp(function, *arguments, tmp=True, **options):
    return sandbox_function("", tmp=tmp, on_violation="deny", **options)(function)(*arguments)


def named_file():
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(b"data")
        return Path(file.name).read_bytes()


def unnamed_file():
    with tempfile.TemporaryFile() as file:
        file.write(b"data")
        file.seek(0)
        return file.read()


def tree():
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        (top / "a/b").mkdir(parents=True)
        (top / "a/b/file").write_bytes(b"data")
        shutil.copytree(top / "a", top / "copy")
        shutil.move(top / "copy", top / "moved")
        assert sorted(os.listdir(top)) == ["a", "moved"]
        return (top / "moved/b/file").read_bytes()


def replaced_file():
    fd, name = tempfile.mkstemp()
    os.write(fd, b"data")
    os.close(fd)
    os.replace(name, f"{name}.done")
    try:
        return Path(f"{name}.done").read_bytes()
    finally:
        os.unlink(f"{name}.done")


@pytest.mark.parametrize("work", [named_file, unnamed_file, tree, replaced_file])
def test_temporary_files_work_without_a_violation(temporary, kernel_log, work):
    assert with_tmp(work) == b"data"
    assert kernel_log.lines() == []
    assert sorted(os.listdir(temporary)) == ["older", "secret"]
    with pytest.raises(PermissionError):
        with_tmp(work, tmp=False)


def test_tempfile_can_choose_its_directory_inside(temporary, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("TMPDIR", str(temporary))
    assert with_tmp(tempfile.gettempdir) == str(temporary)


def test_a_workbook_is_saved(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    with_tmp(lambda: openpyxl.Workbook().save(out / "a.xlsx"), write=out)
    assert openpyxl.load_workbook(out / "a.xlsx").sheetnames == ["Sheet"]


def rename_over(directory):
    (directory / "mine").write_text("mine")
    (directory / "mine").rename(directory / "secret")


OUT_OF_REACH = {
    "list": os.listdir,
    "read": lambda directory: (directory / "secret").read_text(),
    "write": lambda directory: (directory / "secret").write_text("x"),
    "remove": lambda directory: (directory / "secret").unlink(),
    "rename": lambda directory: (directory / "secret").rename(directory / "mine"),
    "rename over": rename_over,
    "link": lambda directory: os.link(directory / "secret", directory / "mine"),
    "list older": lambda directory: os.listdir(directory / "older"),
    "read in older": lambda directory: (directory / "older/secret").read_text(),
    "create in older": lambda directory: (directory / "older/mine").touch(),
    "create outside": lambda directory: (directory.parent / "mine").touch(),
}


@pytest.mark.parametrize("name", OUT_OF_REACH)
def test_what_was_there_before_is_out_of_reach(temporary, name):
    with pytest.raises(PermissionError):
        with_tmp(OUT_OF_REACH[name], temporary)
    assert (temporary / "secret").read_text() == "secret"


def test_an_earlier_call_keeps_its_files_from_a_later_one(temporary):
    policy = threadbox.Policy("", tmp=True, on_violation="deny")
    sandbox_function(policy)((temporary / "first").write_text)("first")
    time.sleep(TICKS)
    with pytest.raises(PermissionError):
        sandbox_function(policy)((temporary / "first").read_text)()


def test_a_filesystem_without_birth_times_is_an_error(tmp_path):
    subprocess.run(["mount", "-t", "ramfs", "test", tmp_path], check=True)
    try:
        with pytest.raises(threadbox.UnavailableError, match="tmp needs birth times"):
            with_tmp(named_file, tmp=tmp_path)
        threadbox.Policy("rpath wpath", tmp=tmp_path)
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_run_goes_by_the_commands_own_tmpdir(tmp_path):
    (tmp_path / "other").mkdir()
    env = {"PATH": os.environ["PATH"], "TMPDIR": "other"}
    done = threadbox.run(["mktemp"], tmp=True, env=env, cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.notes) == (0, [])
    assert len(os.listdir(tmp_path / "other")) == 1


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ({"tmp": "/tmp"}, True),
        ({"tmp": "/tmp", "hide": "/var"}, False),
        ({"tmp": True}, False),
    ],
)
def test_the_systems_directory_brings_the_one_that_sqlite_prefers(options, allowed):
    def can_spill():
        try:
            tempfile.NamedTemporaryFile(dir="/var/tmp").close()
        except PermissionError:
            return False
        return True

    assert with_tmp(can_spill, **options) == allowed


def test_sqlite_can_spill_to_a_temporary_file(tmp_path):
    def update():
        with contextlib.closing(sqlite3.connect(tmp_path / "db")) as db:
            db.executescript("""
                create table t(a); begin; insert into t values(zeroblob(500000));
                savepoint s; update t set a = randomblob(500000); commit; vacuum;
            """)
            return db.execute("select length(a) from t").fetchone()

    assert with_tmp(update, tmp="/tmp", write=[tmp_path]) == (500_000,)
