# SPDX-License-Identifier: MIT
"""What differs between x86-64 and arm64: 32-bit programs, open()'s flags and tagged pointers."""

import ctypes
import errno
import os
import platform
import signal
import socket
import struct

import pytest

from support import ROOT, run
from threadbox import sandbox_function

LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_TAGGED_ADDR_CTRL = 55
# Only arm64 ignores a pointer's top byte, where some allocators keep a tag.
TAGS = [0, 0x5A] if platform.machine() == "aarch64" else [0]


def test_a_32_bit_program_makes_no_call():
    program = ROOT / "build/tests/compat/hello_32"
    assert run([program]).stdout == "32 bits\n"
    result = run(["tbctl", "run", "-p", "rpath", program])
    assert (result.status, result.stdout) == (-signal.SIGSYS, "")


def test_the_supervisor_reads_the_flags_that_arm64_numbers_differently(tmp_path):
    # The rule by name hands every call that could make a name to the supervisor.
    @sandbox_function("", write=[tmp_path], hide=[f"{tmp_path}/**/*.key"], on_violation="deny")
    def error_of(name, flags):
        try:
            os.close(os.open(tmp_path / name, os.O_WRONLY | flags))
        except OSError as error:
            return error.errno
        return 0

    (tmp_path / "link").symlink_to("target")
    assert error_of("link", os.O_CREAT | os.O_NOFOLLOW) == errno.ELOOP
    assert not (tmp_path / "target").exists()
    assert error_of("link", os.O_CREAT) == 0
    assert error_of("target", os.O_DIRECTORY) == errno.ENOTDIR
    assert error_of("new.key", os.O_CREAT) in (errno.EPERM, errno.EACCES)


@pytest.mark.parametrize("tag", TAGS)
def test_the_supervisor_follows_a_pointer_with_a_tag(tmp_path, tag):
    def tagged(buffer):
        return ctypes.c_void_p(ctypes.addressof(buffer) | tag << 56)

    def chmod(name):
        path = ctypes.create_string_buffer(bytes(tmp_path / name))
        return LIBC.chmod(tagged(path), 0o700) and ctypes.get_errno()

    def connect(host):
        fields = struct.pack("H", socket.AF_INET) + struct.pack("!H4s", 9, socket.inet_aton(host))
        address = ctypes.create_string_buffer(fields, 16)
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            return LIBC.connect(client.fileno(), tagged(address), 16) and ctypes.get_errno()

    def work():
        if tag:
            assert LIBC.prctl(PR_SET_TAGGED_ADDR_CTRL, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
        return chmod("given"), chmod("other"), connect("127.0.0.2"), connect("127.0.0.3")

    for name in "given", "other":
        (tmp_path / name).mkdir(0o755)
    rules = {"write": [tmp_path / "given"], "connect": "127.0.0.2:9", "on_violation": "deny"}
    assert sandbox_function("", **rules)(work)() == (0, errno.EPERM, 0, errno.EPERM)
    assert (tmp_path / "given").stat().st_mode & 0o777 == 0o700
