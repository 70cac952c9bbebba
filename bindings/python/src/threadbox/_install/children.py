# SPDX-License-Identifier: MIT
"""Passes policy files on to new interpreters, such as a server's workers and Django's reloader."""

import json
import os
import sys

STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


def files_of_parent() -> list[str]:
    is_ours = os.environ.get("THREADBOX_INSTALLED_FOR") == _environment()
    return list(json.loads(os.environ.get("THREADBOX_INSTALLED", "[]"))) if is_ours else []


def pass_on(file: str) -> None:
    """startup/sitecustomize.py acts on these variables."""
    os.environ["THREADBOX_INSTALLED"] = json.dumps(list(dict.fromkeys([*files_of_parent(), file])))
    os.environ["THREADBOX_INSTALLED_FOR"] = _environment()
    path = os.environ.get("PYTHONPATH")
    if STARTUP not in (path or "").split(os.pathsep):
        os.environ["PYTHONPATH"] = f"{STARTUP}{os.pathsep}{path}" if path else STARTUP


def _environment() -> str:
    return f"{sys.prefix} {sys.hexversion}"
