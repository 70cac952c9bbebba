# SPDX-License-Identifier: MIT
"""The package's interface, for a system that cannot load the compiled parts.

With THREADBOX_MODE=off, confine, the middleware and install do nothing. Everything else that would
make a sandbox raises UnavailableError, and so do they without that setting.
"""

import errno
import functools
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from .errors import UnavailableError
from .off import warn_that_it_is_off

T = TypeVar("T")


def is_off() -> bool:
    is_privileged = hasattr(os, "geteuid") and (
        os.getuid() != os.geteuid() or os.getgid() != os.getegid()
    )
    return os.environ.get("THREADBOX_MODE", "").lower() == "off" and not is_privileged


def refuse(*_args: object, **_kwargs: object) -> NoReturn:
    if sys.platform == "linux":
        cause = "its compiled parts cannot be loaded"
        cure = "install a C compiler and then threadbox again, with pip's --no-cache-dir"
    else:
        cause, cure = f"it needs Linux, and this is {sys.platform}", "run the program on Linux"
    if is_off():
        other_cure = "use confine, the middleware or install, which THREADBOX_MODE=off turns off"
    else:
        other_cure = "set THREADBOX_MODE=off to run confine, the middleware and install unconfined"
    message = f"threadbox can enforce nothing here, as {cause}: {cure}, or {other_cure}"
    raise UnavailableError(message, errno.ENOSYS)


def _refusing(target: Any) -> Any:
    """As on a kernel that cannot sandbox, the module imports, and the error comes with the call."""
    if isinstance(target, type):
        refuse()

    @functools.wraps(target)
    def refusing(*_args: object, **_kwargs: object) -> NoReturn:
        refuse()

    return refusing


def isolate(*_args: object, **_kwargs: object) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        refusing = _refusing(function)
        refusing.map = refusing.start = refuse
        return refusing

    return decorate


def _require_off() -> None:
    if not is_off():
        refuse()
    warn_that_it_is_off()


def confine(*_args: object, **_kwargs: object) -> Callable[[Any], Any]:
    if not is_off():
        return _refusing
    warn_that_it_is_off()
    return trusted


def trusted(target: T) -> T:
    return target


def middleware(app: T, *_args: object, **_kwargs: object) -> T:
    _require_off()
    return app


def install(path: object) -> None:
    _require_off()


def nothing() -> None:
    """There is no sandbox, and there has been no violation."""


class Policy:
    """It describes nothing, and only confine and the middleware take it."""

    name = None

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        _require_off()

    @classmethod
    def load(cls, *_args: object, **_kwargs: object) -> "Policy":
        return cls()

    to_text = refuse
    promises = rules = property(refuse)


class Scope:
    def __init__(self, *_args: object, **_kwargs: object) -> None:
        """The error comes when the scope is used."""

    __call__ = staticmethod(_refusing)
    __enter__ = __exit__ = refuse


class Unmade:
    """Stands for each class of result. It can be named in an annotation, and has no instances."""

    __init__ = refuse


STAND_INS: dict[str, object] = {
    **dict.fromkeys(("backend", "permissions", "restrict_process", "run", "sandbox_ps"), refuse),
    **dict.fromkeys(("Change", "CompletedRun", "Event", "Popen", "Sandbox", "Stats"), Unmade),
    **dict.fromkeys(("Scope", "sandbox_function", "scope"), Scope),
    **dict.fromkeys(("current", "last_violation"), nothing),
    **dict.fromkeys(("asgi", "wsgi"), middleware),
    "Policy": Policy,
    "confine": confine,
    "install": install,
    "isolate": isolate,
    "trusted": trusted,
}
