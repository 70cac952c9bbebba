# SPDX-License-Identifier: MIT
"""Asks the kernel what the calling code may do."""

import os

import threadbox

# No baseline lets a sandbox read this.
SECRET = "/etc/passwd"


def can_read(path=SECRET):
    try:
        os.close(os.open(path, os.O_RDONLY))
    except PermissionError:
        return False
    return True


def holder(*_):
    """The name of the sandbox that keeps the caller from the secret, or None if nothing does."""
    return None if can_read() else threadbox.current().name or "unnamed"


async def async_holder():
    return holder()
