# SPDX-License-Identifier: MIT
"""Reads Threadbox's lines from the kernel log. Needs root in the guest."""

import os
import re

MAX_RECORD = 8192
# Only the module writes to the log.
HAS_MODULE = os.path.isdir("/sys/kernel/security/threadbox")


class KernelLog:
    """Collects the lines that are logged after it is made."""

    def __init__(self):
        self._lines = []
        self._fd = os.open("/dev/kmsg" if HAS_MODULE else os.devnull, os.O_RDONLY | os.O_NONBLOCK)
        os.lseek(self._fd, 0, os.SEEK_END)

    def lines(self):
        """Every line so far, each beginning with "threadbox: "."""
        while True:
            try:
                record = os.read(self._fd, MAX_RECORD)
            except BlockingIOError:
                record = b""
            if not record:
                return list(self._lines)
            text = record.partition(b";")[2].partition(b"\n")[0]
            if text.startswith(b"threadbox: "):
                self._lines.append(_as_logged(text))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._fd)


def _as_logged(text):
    """Undoes the escaping that /dev/kmsg adds on top of Threadbox's own."""
    raw = re.sub(rb"\\x([0-9a-f]{2})", lambda match: bytes([int(match[1], 16)]), text)
    return raw.decode(errors="backslashreplace")
