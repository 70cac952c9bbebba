# SPDX-License-Identifier: MIT
"""The two descriptors that stand for a call.

The file holds the pickled request, and then the child's reply in its place. The caller reads that
only once the child is dead. The socket carries reports, which can be believed, because a child
closes it before it looks at the request.
"""

import errno
import marshal
import posix
import struct
from contextlib import suppress

from .._native import ffi, lib
from .._portable.errors import ThreadboxError
from .plain import MAX_SIZE

# The file starts with the kind and the length of what it holds.
HEADER = struct.Struct("QQ")
REQUEST, RETURNED, RAISED, NOT_PLAIN = range(4)
REPORT_SIZE = 1 << 15


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ffi.errno, posix.strerror(ffi.errno))
    return result


def pair() -> tuple[int, int]:
    ends = ffi.new("int[2]")
    checked(lib.isolate_pair(ends))
    return ends[0], ends[1]


def send(channel: int, first: int = -1, second: int = -1) -> bool:
    """Returns False if the other end is closed."""
    while lib.isolate_send(channel, first, second) < 0:
        if ffi.errno in (errno.EPIPE, errno.ECONNRESET):
            return False
        if ffi.errno != errno.EINTR:
            checked(-1)
    return True


def receive(channel: int) -> tuple[int, int] | None:
    fds = ffi.new("int[2]")
    return (fds[0], fds[1]) if checked(lib.isolate_receive(channel, fds)) else None


def new_file(request_size: int) -> int:
    return checked(lib.isolate_sealed_file(HEADER.size + max(request_size, MAX_SIZE)))


def store(file: int, kind: int, data: bytes | memoryview) -> None:
    done = posix.pwrite(file, data, HEADER.size)
    while done < len(data):
        done += posix.pwrite(file, memoryview(data)[done:], HEADER.size + done)
    posix.pwrite(file, HEADER.pack(kind, len(data)), 0)


def load(file: int, limit: int) -> tuple[int, bytes]:
    kind, length = HEADER.unpack(posix.pread(file, HEADER.size, 0))
    length = min(length, limit)
    data = posix.pread(file, length, HEADER.size)
    # One call reads at most 2 GiB.
    while len(data) < length:
        data += posix.pread(file, length - len(data), HEADER.size + len(data))
    return kind, data


def report(socket: int, **facts: object) -> None:
    """A caller that has gone needs no report."""
    with suppress(OSError):
        posix.write(socket, marshal.dumps(facts))


def as_error(error: BaseException) -> ThreadboxError:
    if isinstance(error, ThreadboxError):
        return error
    code = getattr(error, "errno", None) or errno.EIO
    is_short = code in (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EFBIG)
    cure = ": make fewer calls at once, or raise the process's limits" if is_short else ""
    return ThreadboxError(f"cannot set up an isolated call: {error!r}{cure}", code)


def report_failure(socket: int, error: BaseException) -> None:
    failure = as_error(error)
    report(socket, failure=(failure.errno, str(failure).encode(errors="replace")[:8192]))


def take_report(socket: int) -> dict[str, object]:
    """The result is empty once every sender has gone."""
    try:
        data = posix.read(socket, REPORT_SIZE)
    except ConnectionResetError:
        return {}
    return marshal.loads(data) if data else {}
