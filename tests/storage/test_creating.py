# SPDX-License-Identifier: MIT
"""A name that the server has, and the client has not looked up, does not pass for a free one."""

import os
from functools import partial

import pytest

from storage.operations import NEW, OLD, REFUSED, attempt, read, write

REPLACE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
EXCLUSIVE = os.O_RDWR | os.O_CREAT | os.O_EXCL

on_servers = pytest.mark.parametrize("kind", ["nfs3", "nfs4", "smb", "fuse"])


@pytest.fixture
def files(storage, place):
    for name in ("guarded", "plain"):
        (place / name).write_bytes(OLD)
    os.link(place / "guarded", place / "link")
    storage.forget()
    return place


def on_server(storage, path):
    return read(storage.lower / path.relative_to(storage.mount_point))


@on_servers
def test_wpath_does_not_read_a_file_by_asking_to_create_it(files):
    assert attempt(partial(read, files / "plain", os.O_RDWR | os.O_CREAT), "wpath") == REFUSED


@pytest.mark.parametrize("rule", ["read", "hide"])
@pytest.mark.parametrize(
    ("kind", "name"), [("nfs3", "link"), ("nfs4", "link"), ("smb", "link"), ("smb", "GUARDED")]
)
def test_a_guarded_file_is_not_emptied_by_another_name(storage, files, name, rule):
    rules = {"write": files, rule: files / "guarded"}
    assert attempt(partial(write, files / name, REPLACE), **rules) == REFUSED
    assert on_server(storage, files / "guarded") == OLD


@on_servers
def test_other_files_are_made_and_replaced_beside_a_guarded_one(storage, files):
    def try_to_write(name, flags):
        return attempt(partial(write, files / name, flags), "wpath", hide=files / "guarded")

    assert try_to_write("plain", EXCLUSIVE) == "EEXIST"
    storage.forget()
    flags = {"plain": REPLACE, "new": REPLACE, "lock": EXCLUSIVE}
    assert {name: try_to_write(name, flags[name]) for name in flags} == dict.fromkeys(flags)
    assert {name: on_server(storage, files / name) for name in flags} == dict.fromkeys(flags, NEW)


@pytest.mark.parametrize("kind", ["smb"])
def test_tmp_makes_a_new_file_and_does_not_empty_an_older_one(storage, files):
    # Some of these are born in the clock tick of the entry, and SMB rounds that time down.
    for number in range(20):
        assert attempt(partial(write, files / f"new{number}", REPLACE), tmp=files) is None
    assert attempt(partial(write, files / "plain", REPLACE), tmp=files) == REFUSED
    assert on_server(storage, files / "plain") == OLD


@pytest.mark.parametrize("rule", ["read", "hide"])
@pytest.mark.parametrize("kind", ["nfs3", "nfs4", "smb"])
def test_a_guarded_file_is_not_replaced_by_another_name(storage, files, rule):
    rules = {"write": files, rule: files / "guarded"}
    assert attempt(partial(os.rename, files / "plain", files / "link"), **rules) == REFUSED
    assert set(os.listdir(files)) == {"guarded", "link", "plain"}


@on_servers
def test_a_rename_replaces_other_files_beside_a_guarded_one(storage, files):
    (files / "draft").write_bytes(NEW)
    storage.forget()

    def rename_twice():
        os.rename(files / "draft", files / "unused")
        os.rename(files / "unused", files / "plain")
        return read(files / "plain")

    assert attempt(rename_twice, write=files, hide=files / "guarded") == NEW
    assert on_server(storage, files / "plain") == NEW
    assert set(os.listdir(files)) == {"guarded", "link", "plain"}


@pytest.mark.parametrize("kind", ["smb"])
def test_tmp_does_not_replace_an_older_file_by_a_rename(storage, files):
    (files / "own").mkdir()
    (files / "own/draft").write_bytes(NEW)
    storage.forget()
    rename = partial(os.rename, files / "own/draft", files / "plain")
    assert attempt(rename, "rpath", write=files / "own", tmp=files) == REFUSED
    assert on_server(storage, files / "plain") == OLD
