# SPDX-License-Identifier: MIT
"""Turning the arguments of run() and Popen into flags of `tbctl run`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .._native.errors import to_c
from .._policy import Entry, Name, Options, Policy, as_policy, settings_of
from .._portable.errors import PolicyError


class CommandOptions(Options, total=False):
    """The keyword arguments of a command, beside those of subprocess. Each is a flag of tbctl."""

    preset: str | None
    clear_env: bool
    contain: bool
    private_tmp: bool
    private_network: bool
    domain: str | Iterable[str] | None
    http: str | Iterable[str] | None
    timeout: float | str | None
    cpu_time: float | str | None
    memory: int | str | None
    processes: int | None
    file_size: int | str | None
    output_size: int | str | None
    stack: int | str | None
    transaction: Entry | None
    dry_run: bool
    hold: bool
    check_command: str | None
    after_read: Mapping[Entry, str] | None
    explain: bool
    quiet: bool


def flag(name: str, value: object) -> bytes:
    text = value if isinstance(value, str | bytes | os.PathLike) else str(value)
    return f"--{name}=".encode() + to_c(name, text)


def _switch(name: str, value: object) -> Iterator[bytes]:
    if value:
        yield f"--{name}".encode()


def _option(name: str, value: object) -> Iterator[bytes]:
    """False turns off what a preset or a Policy has turned on."""
    yield flag("internal-option", f"{name}={str(value).lower()}")


def _single(name: str, value: object) -> Iterator[bytes]:
    yield flag(name, value)


def _repeated(name: str, values: str | Iterable[str]) -> Iterator[bytes]:
    for value in [values] if isinstance(values, str | bytes) else values:
        yield flag(name, to_c(f"an entry of {name}", value))


def _time(name: str, value: float | str) -> Iterator[bytes]:
    yield flag(name, f"{value:.3f}s" if isinstance(value, int | float) else value)


def _check(_name: str, command: str) -> Iterator[bytes]:
    yield flag("check", command)


def _after_read(name: str, rules: Mapping[Entry, str]) -> Iterator[bytes]:
    for path, lost in rules.items():
        yield flag(name, to_c("after_read", path) + b":" + to_c("promises", lost))


SINGLE_VALUES = "preset memory processes file_size output_size stack transaction"
SPELLINGS: dict[str, Callable[[str, Any], Iterator[bytes]]] = {
    **dict.fromkeys(("dry_run", "hold", "explain", "quiet"), _switch),
    **dict.fromkeys(("clear_env", "contain", "private_tmp", "private_network"), _option),
    **dict.fromkeys(SINGLE_VALUES.split(), _single),
    **dict.fromkeys(("domain", "http"), _repeated),
    **dict.fromkeys(("timeout", "cpu_time"), _time),
    "check_command": _check,
    "after_read": _after_read,
}


def describe(
    promises: str | Policy,
    debug: Name,
    complain: bool,
    options: Mapping[str, Any],
    cwd: Entry | None,
    env: Mapping[str, str] | None,
) -> tuple[list[bytes], dict[str, bytes]]:
    """Returns tbctl's flags, and what it is to read from descriptors, by the names of those."""
    flags = [] if cwd is None else [flag("cwd", cwd)]
    for name, value in options.items():
        if name in SPELLINGS and value is not None:
            flags += SPELLINGS[name](name.replace("_", "-"), value)
    inputs = {} if env is None else {"environment": _environment(env)}
    rest = {name: value for name, value in options.items() if name not in SPELLINGS}
    if rest.get("tmp") is True and not isinstance(promises, Policy):
        rest["tmp"] = _temporary_directory(os.environ if env is None else env, cwd)
    if options.get("preset") is None or isinstance(promises, Policy):
        policy = as_policy(promises, debug, complain, rest)
        policy._compile()
        return flags, inputs | {"policy": policy._text()}
    # A rule may make sense only beside those of the preset, which tbctl alone has.
    flags.append(flag("promises", to_c("the promise string", promises)))
    for option, value in settings_of(debug, complain, rest):
        flags.append(flag("internal-option", to_c("an option", option) + b"=" + value))
    return flags, inputs


def _temporary_directory(env: Mapping[str, str], cwd: Entry | None) -> bytes:
    """The command goes by its own TMPDIR, whatever this process's tempfile has chosen."""
    directory = to_c("TMPDIR", env.get("TMPDIR") or "/tmp")
    return os.path.join(os.getcwdb(), to_c("cwd", cwd or "."), directory)


def _environment(env: Mapping[str, str]) -> bytes:
    """The command's own environment, as tbctl reads it. tbctl itself keeps the caller's."""
    entries = []
    for name, value in env.items():
        raw = to_c("a name in env", name)
        if b"=" in raw:
            raise PolicyError(f"the name {name!r} in env holds an equals sign: remove it")
        entries.append(raw + b"=" + to_c(f"the value of {name!r} in env", value) + b"\0")
    return b"".join(entries)
