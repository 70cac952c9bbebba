# SPDX-License-Identifier: MIT
"""What the kernel does for itself in a sandboxed thread is not held against that thread."""

import ctypes
import os
import socket
import struct
from functools import partial
from pathlib import Path

import pytest

from storage import filesystems
from storage.filesystems import FSCRYPT_KEY, check, command, libc, wait_until
from storage.operations import NEW, OLD, REFUSED, attempt, read, write
from support import ROOT, run

AT_FDCWD = -100
NFS3_READ = 6


def on(*kinds):
    return pytest.mark.parametrize("kind", kinds)


@pytest.fixture
def file(storage, place):
    """A file of which nothing is cached."""
    (place / "file").write_bytes(OLD)
    storage.forget()
    return place / "file"


@on("nbd", "ecryptfs")
def test_a_command_that_reads_is_not_killed_and_others_can_still_read(storage, file):
    done = run(["tbctl", "run", "-p", "rpath", "--", "cat", file])
    assert (done.status, done.stdout) == (0, OLD.decode())
    storage.forget()
    assert read(file) == OLD


@on("nbd")
def test_a_blocked_address_does_not_stop_the_device(file):
    assert attempt(lambda: read(file), "rpath net", block="private") == OLD


@on("nbd")
def test_the_thread_still_cannot_send_after_the_device_has(file):
    with socket.create_server(("127.0.0.1", 0)) as server:
        client = socket.create_connection(server.getsockname())
        with client:
            assert attempt(lambda: client.send(read(file)), "rpath") == REFUSED


@on("ima")
def test_appraisal_is_in_force(file):
    os.setxattr(file, "security.ima", b"\x01" + bytes(20))
    with pytest.raises(PermissionError):
        read(file)


@on("ima")
def test_a_file_that_is_closed_in_a_sandbox_gets_its_new_hash(storage, file):
    descriptor = os.open(file, os.O_WRONLY | os.O_APPEND)
    os.write(descriptor, NEW)
    assert attempt(lambda: os.close(descriptor)) is None
    storage.forget()
    assert read(file) == OLD + NEW


@on("ecryptfs", "fuse", "nfs_localio")
def test_a_rule_on_the_upper_path_gives_nothing_on_the_lower(storage, place, file):
    lower = storage.lower / file.relative_to(storage.mount_point)
    uses = {
        "read": read,
        "write": lambda path: write(path, os.O_WRONLY),
        "utimes": os.utime,
        "setxattr": lambda path: os.setxattr(path, "user.new", NEW),
    }

    def use_both(use):
        os.utime(file)
        read(file)
        return use(lower)

    outcomes = {name: attempt(partial(use_both, use), write=place) for name, use in uses.items()}
    assert outcomes == dict.fromkeys(uses, REFUSED)
    assert attempt(lambda: use_both(lambda _: "allowed"), write=place) == "allowed"


@on("ecryptfs")
def test_a_change_that_fails_leaves_no_right_to_change_the_lower_file(storage, place, file):
    lower = storage.lower / file.relative_to(storage.mount_point)

    def fail_and_change_lower():
        # The module allows this, and eCryptfs makes no second call that it would see.
        with pytest.raises(OSError, match="No data"):
            os.removexattr(file, "user.missing")
        os.utime(lower)

    assert attempt(fail_and_change_lower, write=place) == REFUSED


@on("ecryptfs")
def test_hiding_the_ciphertext_leaves_the_files_usable(storage, file):
    def use():
        os.utime(file)
        return read(file), os.listdir(file.parent)

    assert attempt(use, "rpath wpath", hide=storage.lower) == (OLD, ["file"])


@on("loop")
def test_a_directory_opens_by_its_handle(storage, place):
    (place / "a/b").mkdir(parents=True)
    handle = ctypes.create_string_buffer(struct.pack("I", 128), 136)
    mount_id = ctypes.byref(ctypes.c_int())
    check(libc.name_to_handle_at(AT_FDCWD, bytes(place / "a/b"), handle, mount_id, 0), place)

    def open_handle(**rules):
        storage.forget()
        top = os.open(storage.top, os.O_RDONLY)
        try:
            return attempt(
                lambda: os.close(check(libc.open_by_handle_at(top, handle, 0), place)), **rules
            )
        finally:
            os.close(top)

    assert open_handle(read=place) is None
    assert open_handle() == REFUSED


@on("fscrypt")
def test_a_32_bit_program_reads_an_encrypted_file_but_cannot_reach_its_key(file):
    key = command("keyctl", "search", "@u", "logon", FSCRYPT_KEY, text=True).strip()
    done = run(
        ["tbctl", "run", "-p", "rpath", "--", ROOT / "build/tests/keys_32", file, FSCRYPT_KEY, key]
    )
    assert done.stdout == "open worked\nrequest_key failed\nkeyctl failed\n"


@on("nfs_localio")
def test_a_sandbox_reads_from_a_local_server_without_a_request(file):
    def requests_to_read():
        counts = Path("/proc/net/rpc/nfsd").read_text().partition("\nproc3 ")[2].split()
        return counts[1 + NFS3_READ]

    before = requests_to_read()
    assert attempt(lambda: read(file), read=file.parent) == OLD
    assert requests_to_read() == before


@on("nfs4")
def test_an_owner_is_mapped_to_a_name_for_a_sandbox(storage, file):
    def is_mapped():
        return "user:2:" in Path("/proc/keys").read_text()

    assert not is_mapped()
    assert attempt(lambda: os.chown(file, 2, 2), "wpath") is None
    assert is_mapped()
    assert (storage.lower / file.relative_to(storage.mount_point)).stat().st_uid == 2


@on("nfs4")
def test_a_sandbox_crosses_into_another_export(storage, place):
    inner = storage.lower / place.relative_to(storage.mount_point) / "inner"
    inner.mkdir()
    filesystems.mount(filesystems.loop_device("inner"), inner, "ext4")
    (inner / "file").write_bytes(OLD)
    assert attempt(lambda: read(place / "inner/file"), read=place) == OLD
    check(libc.umount(bytes(place / "inner")), place)


@on("nfs4")
def test_a_rule_covers_an_export_that_is_mounted_after_its_first_use(storage, place):
    names = ("first", "second")
    for name in names:
        inner = storage.lower / place.relative_to(storage.mount_point) / name
        inner.mkdir()
        filesystems.mount(filesystems.loop_device(name), inner, "ext4")
        (inner / "file").write_bytes(OLD)

    def touch_each():
        # The first call makes the module's index of mounts, which the second mount outdates.
        for name in names:
            os.utime(place / name / "file")

    assert attempt(touch_each, write=place) is None
    for name in names:
        wait_until(lambda name=name: not libc.umount(bytes(place / name)))


@on("loop")
def test_a_sandbox_sets_off_the_automounter(place, file, tmp_path):
    automatic = filesystems.directory("automatic")
    (tmp_path / "map").write_text(f"key -fstype=bind :{place}\n")
    (tmp_path / "master").write_text(f"{automatic} file:{tmp_path}/map\n")
    command("automount", tmp_path / "master", stdout=None)
    wait_until(automatic.is_mount)
    assert attempt(lambda: read(automatic / "key/file"), read=automatic) == OLD
    check(libc.umount(bytes(automatic / "key")), automatic)
