# SPDX-License-Identifier: MIT
"""Prepares the proxy's process, and imports mitmproxy only from where the command cannot write."""

from __future__ import annotations

import ctypes
import os
import site
import sys
from typing import Any

import link

OLDEST_MITMPROXY = 11
PR_SET_DUMPABLE = 4


def check_place(path: str) -> None:
    if link.command_can_change(path):
        link.fail(
            f"the proxy runs outside the sandbox, but would import from {path}, which the command "
            "could change: give mitmproxy an environment of its own, as `pipx install mitmproxy` "
            "does, or allow less writing"
        )


def check_import(event: str, arguments: tuple[Any, ...]) -> None:
    """Python lists each directory that it imports from, and opens each file of code."""
    if event == "import":
        path = arguments[1]
    elif event == "os.listdir" or (
        event == "open" and str(arguments[0]).endswith((".py", ".pyc", ".pth"))
    ):
        path = arguments[0]
    else:
        return
    if isinstance(path, str):
        check_place(path)


def find_packages(mitmdump: str) -> None:
    """Does what Python's -S and -I options left undone, now that it can be checked."""
    sys.addaudithook(check_import)
    site.main()
    if os.path.dirname(os.path.realpath(mitmdump)) == os.path.realpath(f"{site.getuserbase()}/bin"):
        system = sys.path[:]
        site.addsitedir(site.getusersitepackages())
        # After `pip install --user`, the user's packages come before the system's.
        sys.path.sort(key=lambda path: path in system and path.endswith("-packages"))
    for path in sys.path:
        check_place(path)


def main() -> None:
    mitmdump, mode, *rules = sys.argv[1:]
    # The CA's key is in this process's memory, which neither /proc nor a core dump may show.
    if ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, *[ctypes.c_ulong(0)] * 4):
        link.fail("the proxy cannot protect its memory: run tbctl outside any sandbox")
    find_packages(mitmdump)

    from mitmproxy.version import VERSION

    if int(VERSION.split(".")[0]) < OLDEST_MITMPROXY:
        link.fail(
            f"{mitmdump} is mitmproxy {VERSION}, but --domain and --http need {OLDEST_MITMPROXY} "
            "or later: run `pipx install mitmproxy`, and put that one first on PATH"
        )

    import server

    server.serve(rules, complains=mode == "complain")
