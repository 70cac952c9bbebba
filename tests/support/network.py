# SPDX-License-Identifier: MIT
"""A network namespace with nothing in it but loopback, from which no packet can leave."""

import ctypes
import errno
import os
import socket
import subprocess
from contextlib import contextmanager

CLONE_NEWNET = 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)

# These are public addresses, which the namespace's loopback device has as aliases.
OWN_IPV4, OWN_IPV6 = "11.0.0.1", "2a00::1"
NAME_SERVER = "127.0.0.53"

SETUP = f"""link set lo up
address add {OWN_IPV4}/32 dev lo
address add {OWN_IPV6}/128 dev lo nodad
"""


@contextmanager
def own_network(directory):
    """Moves this thread, and all that it starts, there. resolv.conf names only NAME_SERVER."""
    settings = directory / "resolv.conf"
    settings.write_text(f"nameserver {NAME_SERVER}\n")
    with open("/proc/thread-self/ns/net") as before:
        assert LIBC.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        subprocess.run(["ip", "-batch", "-"], input=SETUP, text=True, check=True)
        subprocess.run(["mount", "--bind", settings, "/etc/resolv.conf"], check=True)
        try:
            yield
        finally:
            subprocess.run(["umount", "--lazy", "/etc/resolv.conf"], check=True)
            assert LIBC.setns(before.fileno(), CLONE_NEWNET) == 0


def may_connect(target):
    """Whether the sandbox lets a stream go to HOST:PORT, a path or unix:@NAME, answered or not."""
    if target.startswith(("/", "unix:@")):
        family, address = socket.AF_UNIX, target.replace("unix:@", "\0")
    else:
        host, _, port = target.rpartition(":")
        family = socket.AF_INET6 if "[" in host else socket.AF_INET
        # A str would go through the idna codec, which a sandbox may be the first to import.
        address = host.strip("[]").encode(), int(port)
    try:
        with socket.socket(family) as sock:
            sock.connect(address)
    except OSError as error:
        unanswered = errno.ECONNREFUSED, errno.ENETUNREACH, errno.EADDRNOTAVAIL
        if error.errno not in (errno.EPERM, *unanswered):
            raise
        return error.errno != errno.EPERM
    return True
