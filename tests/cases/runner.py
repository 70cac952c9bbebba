# SPDX-License-Identifier: MIT
"""Runs the cases of table.py through the Python binding."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import threadbox

RULES = ("read", "write", "execute", "hide", "connect", "bind")


def connect(family, address):
    with socket.socket(family) as client:
        client.connect(address)


def in_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def start_thread(_):
    try:
        threading.Thread().start()
    except RuntimeError as error:
        raise PermissionError from error


OPERATIONS = {
    "compute": len,
    "read": lambda path: open(path, "rb").close(),
    "write": lambda path: open(path, "wb").close(),
    "chmod": lambda path: os.chmod(path, 0o755),
    "connect": lambda port: connect(socket.AF_INET, ("127.0.0.1", int(port))),
    "unix": lambda path: connect(socket.AF_UNIX, path),
    "spawn": lambda _: subprocess.run(["/bin/true"], check=True),
    "thread": start_thread,
    "read_in_thread": lambda path: in_thread(OPERATIONS["read"], path),
    "declare": threadbox.permissions,
}


def run(how, promises, operation, argument, *settings):
    options = {}
    for name, value in (setting.split("=", 1) for setting in settings):
        if name in RULES:
            options.setdefault(name, []).append(value)
        else:
            options[name] = {"true": True, "false": False}.get(value, value)
    try:
        policy = threadbox.Policy(promises, "Case", **options)
        if how == "permissions":
            threadbox.permissions(policy)
        else:
            with threadbox.scope(policy):
                if how == "scope":
                    OPERATIONS[operation](argument)
        if how != "scope":
            OPERATIONS[operation](argument)
    except PermissionError:
        return "denied"
    except threadbox.ThreadboxError as error:
        return f"error: {error}"
    return "ok"


for line in sys.stdin:
    print(in_thread(run, *line.rstrip("\n").split("\t")), flush=True)
