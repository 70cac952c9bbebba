# SPDX-License-Identifier: MIT
"""Everyday operations on files, and a way to try one in a sandbox."""

import errno
import mmap
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass

from support import KernelLog
from threadbox import scope

OLD, NEW = b"old contents", b"new"
REFUSED = "EPERM, and a violation"
# This access list gives the owner rw, user 1 r, the group r, the mask r and others nothing.
ACL = struct.pack("<I" + "HHi" * 5, 2, 1, 6, -1, 2, 4, 1, 4, 4, -1, 16, 4, -1, 32, 0, -1)
ACL_NAME = "system.posix_acl_access"


def attempt(action, promises="", **rules):
    """Returns what the action returns in a sandbox, or else says how it failed."""
    with KernelLog() as log:
        try:
            with scope(promises, on_violation="deny", baseline=False, **rules):
                outcome = action()
        except OSError as error:
            outcome = errno.errorcode[error.errno]
        is_violation = any("denied" in line for line in log.lines())
    return f"{outcome}, and a violation" if is_violation else outcome


def read(path, flags=os.O_RDONLY):
    file = os.open(path, flags, 0o644)
    try:
        return os.read(file, 100)
    finally:
        os.close(file)


def write(path, flags):
    file = os.open(path, flags, 0o644)
    try:
        os.write(file, NEW)
        os.fsync(file)
    finally:
        os.close(file)


def read_mapped(path):
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as pages:
        return pages[:]


@dataclass(frozen=True)
class Operation:
    """`act` and `shows` get a directory that prepare() has filled."""

    act: Callable
    # A reading operation returns this.
    result: object = None
    # After a changing operation this is true, and not before.
    shows: Callable | None = None
    needs: str | None = None


def prepare(at, operation):
    at.mkdir()
    (at / "file").write_bytes(OLD)
    if operation.needs == "xattr":
        os.setxattr(at / "file", "user.old", OLD)
    if operation is CHANGES["remove_acl"]:
        os.setxattr(at / "file", ACL_NAME, ACL)
    if operation is CHANGES["rmdir"]:
        (at / "empty").mkdir()


def holds(contents, name="file"):
    return lambda at: (at / name).exists() and read(at / name) == contents


def is_shortened(at):
    # IMA keeps the old hash after truncate(), and refuses to read. With its metadata in an
    # attribute, eCryptfs gives the size of the ciphertext until the file is opened.
    return (at / "file").stat().st_size == 3 or read(at / "file") == OLD[:3]


def is_gone(name):
    return lambda at: not (at / name).exists()


def writes(name, flags, contents):
    return Operation(lambda at: write(at / name, flags), shows=holds(contents, name))


READS = {
    "read": Operation(lambda at: read(at / "file"), OLD),
    "read_or_create": Operation(lambda at: read(at / "file", os.O_RDONLY | os.O_CREAT), OLD),
    "map": Operation(lambda at: read_mapped(at / "file"), OLD),
    "list": Operation(os.listdir, ["file"]),
    "getxattr": Operation(lambda at: os.getxattr(at / "file", "user.old"), OLD, needs="xattr"),
}

CHANGES = {
    "create": writes("new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, NEW),
    "create_exclusively": writes("new", os.O_RDWR | os.O_CREAT | os.O_EXCL, NEW),
    "append": writes("file", os.O_WRONLY | os.O_CREAT | os.O_APPEND, OLD + NEW),
    "replace": writes("file", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, NEW),
    "empty_and_update": writes("file", os.O_RDWR | os.O_TRUNC, NEW),
    "truncate": Operation(lambda at: os.truncate(at / "file", 3), shows=is_shortened),
    "rename": Operation(lambda at: os.rename(at / "file", at / "new"), shows=holds(OLD, "new")),
    "link": Operation(lambda at: os.link(at / "file", at / "new"), shows=holds(OLD, "new")),
    "symlink": Operation(lambda at: os.symlink("file", at / "new"), shows=holds(OLD, "new")),
    "unlink": Operation(lambda at: os.unlink(at / "file"), shows=is_gone("file")),
    "mkdir": Operation(lambda at: os.mkdir(at / "new"), shows=lambda at: (at / "new").is_dir()),
    "rmdir": Operation(lambda at: os.rmdir(at / "empty"), shows=is_gone("empty")),
    "chmod": Operation(
        lambda at: os.chmod(at / "file", 0o600),
        shows=lambda at: (at / "file").stat().st_mode & 0o777 == 0o600,
        needs="mode",
    ),
    "chown": Operation(
        lambda at: os.chown(at / "file", 1, 1),
        shows=lambda at: (at / "file").stat().st_uid == 1,
        needs="mode",
    ),
    "utimes": Operation(
        lambda at: os.utime(at / "file", (10**9, 10**9)),
        shows=lambda at: (at / "file").stat().st_mtime == 10**9,
    ),
    "setxattr": Operation(
        lambda at: os.setxattr(at / "file", "user.new", NEW),
        shows=lambda at: "user.new" in os.listxattr(at / "file"),
        needs="xattr",
    ),
    "removexattr": Operation(
        lambda at: os.removexattr(at / "file", "user.old"),
        shows=lambda at: "user.old" not in os.listxattr(at / "file"),
        needs="xattr",
    ),
    "set_acl": Operation(
        lambda at: os.setxattr(at / "file", ACL_NAME, ACL),
        shows=lambda at: ACL_NAME in os.listxattr(at / "file"),
        needs="acl",
    ),
    "remove_acl": Operation(
        lambda at: os.removexattr(at / "file", ACL_NAME),
        shows=lambda at: ACL_NAME not in os.listxattr(at / "file"),
        needs="acl",
    ),
}
