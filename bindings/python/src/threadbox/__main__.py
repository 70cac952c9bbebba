# SPDX-License-Identifier: MIT
"""`python -m threadbox` is tbctl, or with --policy runs a Python program under a policy file."""

import functools
import os
import runpy
import signal
import sys
from collections.abc import Callable
from types import ModuleType
from typing import NoReturn

import threadbox

USAGE = "usage: python -m threadbox --policy FILE (SCRIPT | -m MODULE) [ARGUMENT...]"
# tbctl has this status too, for its own failures.
FAILED = 125


def fail(message: object) -> NoReturn:
    print(f"threadbox: {message}", file=sys.stderr)
    sys.exit(FAILED)


def run_tbctl() -> NoReturn:
    if "threadbox._native" not in sys.modules:
        threadbox.backend()
    from ._native import TBCTL

    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(TBCTL, ["tbctl", *sys.argv[1:]])


def new_main_module() -> ModuleType:
    """runpy's public functions would take it away again, while the program's threads need it."""
    sys.modules["threadbox.__main__"] = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    return sys.modules["__main__"]


def run_module(name: str) -> None:
    new_main_module()
    runpy._run_module_as_main(name)  # type: ignore[attr-defined]


def run_script(path: str, source: bytes) -> None:
    main = new_main_module()
    main.__file__ = path
    exec(compile(source, path, "exec", dont_inherit=True), vars(main))


def prepare_program(arguments: list[str]) -> Callable[[], object]:
    """Set sys.argv and sys.path as Python would, apply the policy file, and return the program."""
    match arguments:
        case [policy, "-m", name, *rest]:
            sys.argv[:] = [name, *rest]
            program = functools.partial(run_module, name)
        case [policy, script, *rest] if not script.startswith("-"):
            if not os.path.isfile(script):
                fail(f"there is no script {script!r}: check its path")
            sys.argv[:] = [script, *rest]
            if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
                sys.path[0] = os.path.dirname(os.path.realpath(script))
            name = os.path.splitext(os.path.basename(script))[0]
            with open(script, "rb") as file:
                program = functools.partial(run_script, os.path.abspath(script), file.read())
        case _:
            fail(USAGE)
    threadbox.install(policy)
    if "threadbox._install" not in sys.modules:
        return program
    from ._install.importing import as_main

    return as_main(name, program)


def main() -> None:
    flag, equals, value = "".join(sys.argv[1:2]).partition("=")
    try:
        if flag != "--policy":
            run_tbctl()
        program = prepare_program([value, *sys.argv[2:]] if equals else sys.argv[2:])
    except threadbox.ThreadboxError as error:
        fail(error)
    program()


if __name__ == "__main__":
    main()
