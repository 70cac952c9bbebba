# SPDX-License-Identifier: MIT
"""Policies."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from .._native import ffi, lib, own_policy
from .._native.errors import from_c, last_error, to_c
from .._portable.errors import ArgumentError, UnavailableError

if TYPE_CHECKING:
    from typing_extensions import Unpack

Name = str | bool | None
Entry = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Entries = Entry | Iterable[Entry] | None
Setting = tuple[str, bytes]

RULES = ("read", "write", "execute", "hide", "connect", "bind", "block")


class Options(TypedDict, total=False):
    """The keyword arguments that every way of making a sandbox takes."""

    on_violation: Literal["kill", "deny"]
    inherit: bool
    baseline: bool
    check_peers: bool
    add_name_servers: bool
    tmp: bool | Entry
    ignore_missing: bool
    read: Entries
    write: Entries
    execute: Entries
    hide: Entries
    connect: Entries
    bind: Entries
    block: Entries


class Policy:
    """Promises and rules, compiled once. It stands wherever a promise string does.

    `Policy("", "db", connect=["127.0.0.1:5432"])` takes the arguments of `permissions()`.
    Given another Policy, it makes a copy that is renamed or stricter.
    """

    __module__ = "threadbox"

    _handle: Any
    _address: int
    # Only repr() reads these: the call that made the library's object, and what was set on it.
    _origin: str
    _arguments: list[Setting]

    def __init__(
        self,
        promises: str | Policy,
        debug: Name = None,
        complain: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self._describe(promises, debug, complain, options)
        self._compile_early()

    @classmethod
    def load(cls, path: Entry, section: str | None = None) -> Policy:
        """Read a policy file, or one of its sections. An error names the file and the line."""
        policy = cls.__new__(cls)
        file = to_c("the policy file's path", path)
        if section is None:
            policy._own(lib.threadbox_policy_load(file), f"Policy.load({os.fsdecode(path)!r})")
        else:
            handle = lib.threadbox_policy_load_section(file, to_c("the section", section))
            policy._own(handle, f"Policy.load({os.fsdecode(path)!r}, {section!r})")
        give_warnings(policy._handle)
        policy._compile_early()
        return policy

    @property
    def name(self) -> str | None:
        """What the log calls it."""
        return from_c(lib.threadbox_policy_name(self._handle)) or None

    @property
    def promises(self) -> frozenset[str]:
        """The promises, without those that it has only rules for."""
        return frozenset(dict(self._entries()).get("promises", "").split())

    @property
    def rules(self) -> dict[str, list[str]]:
        """The entries of each kind of rule that it has, with paths and host names resolved."""
        rules: dict[str, list[str]] = {}
        for option, value in self._entries():
            if option in RULES or option == "tmp":
                rules.setdefault(option, []).append(value)
        return rules

    def to_text(self) -> str:
        """The whole policy, as a policy file that `load()` would read back."""
        return self._text().decode()

    def __repr__(self) -> str:
        if not self._arguments and self._origin.startswith("Policy"):
            return self._origin
        values: dict[str, list[str]] = {}
        for option, value in self._arguments:
            values.setdefault(option, []).append(os.fsdecode(value))
        shown = [_as_argument(option, texts) for option, texts in values.items()]
        return f"Policy({', '.join([self._origin, *shown])})"

    def _own(self, handle: Any, origin: str) -> None:
        if not handle:
            raise last_error()
        self._handle = handle
        self._address = int(ffi.cast("uintptr_t", handle))
        self._owner = own_policy(self._address)
        self._origin = origin
        self._arguments = []

    def _describe(
        self, promises: str | Policy, debug: Name, complain: bool, options: Mapping[str, object]
    ) -> None:
        if isinstance(promises, Policy):
            self._own(lib.threadbox_policy_copy(promises._handle), repr(promises))
            apply = lib.threadbox_policy_narrow
        elif callable(promises):
            raise ArgumentError('the decorator needs its promises: add ("rpath"), or ("")')
        else:
            text = to_c("the promise string", promises)
            self._own(lib.threadbox_policy_new(text, ffi.NULL), repr(promises))
            apply = lib.threadbox_policy_set
        self._arguments = list(settings_of(debug, complain, options))
        put_off = []
        for option, value in self._arguments:
            if apply(self._handle, to_c("an option", option), value) == 0:
                continue
            if option.lower() != "read":
                raise last_error()
            put_off.append(value)
        # A missing path may be read if a write rule lies above it, and that rule may come later.
        for value in put_off:
            if apply(self._handle, b"read", value) < 0:
                raise last_error()
        give_warnings(self._handle)

    def _text(self) -> bytes:
        """The policy as the library writes it to a file."""
        text = lib.threadbox_policy_text(self._handle)
        if not text:
            raise last_error()
        raw: bytes = ffi.string(ffi.gc(text, lib.free))
        return raw

    def _entries(self) -> Iterator[tuple[str, str]]:
        for line in self._text().splitlines():
            option, _, value = line.partition(b" = ")
            # The escapes in a quoted value are among Python's, and each stands for one byte.
            if value.startswith(b'"'):
                value = value[1:-1].decode("unicode_escape").encode("latin-1")
            yield option.decode(), os.fsdecode(value)

    def _compile(self) -> None:
        if lib.threadbox_policy_compile(self._handle) < 0:
            raise last_error()

    def _compile_early(self) -> None:
        """With THREADBOX_MODE=off the error waits, in case only confine() is to get this policy."""
        try:
            self._compile()
        except UnavailableError:
            if not is_off():
                raise


def give_warnings(handle: Any) -> None:
    """Pass the library's warnings about a policy on, as from the application's own line."""
    lines = ffi.string(lib.threadbox_policy_warnings(handle))
    if not lines:
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "threadbox":
        frame, level = frame.f_back, level + 1
    for line in os.fsdecode(lines).splitlines():
        warnings.warn(line, stacklevel=level)


def is_off() -> bool:
    mode = lib.threadbox_mode()
    if not mode:
        raise last_error()
    return from_c(mode) == "off"


def as_policy(
    promises: str | Policy, debug: Name, complain: bool, options: Mapping[str, object]
) -> Policy:
    """The policy that these arguments mean. If it is new, entering it will compile it."""
    if isinstance(promises, Policy) and debug is None and complain is False and not options:
        return promises
    policy = Policy.__new__(Policy)
    policy._describe(promises, debug, complain, options)
    return policy


def settings_of(debug: Name, complain: bool, options: Mapping[str, object]) -> Iterator[Setting]:
    if isinstance(debug, str) or debug is False:
        yield "name", to_c("the name", debug or "")
    elif debug is not None and debug is not True:
        raise ArgumentError(f"debug must be a name or False, not {debug!r}")
    if complain is not False:
        options = {"complain": complain, **options}
    # The library applies ignore_missing to the rules that follow it.
    if "ignore_missing" in options:
        options = {"ignore_missing": None, **options}
    for option, value in options.items():
        if option.lower() in RULES:
            entries = list(_entries(value))
            is_empty = not entries and value is not None
            if is_empty and lib.threadbox_check_empty_rule(option.encode()) < 0:
                raise last_error()
            for entry in entries:
                yield option, to_c(f"an entry of {option}", entry)
        elif option.lower() == "tmp" and value is True:
            yield option, _temporary_directory()
        elif isinstance(value, str | bytes | os.PathLike):
            yield option, to_c(option, value)
        else:
            # The library checks the value, so it can report an unknown option of any type.
            yield option, to_c(option, str(value).lower())


def _temporary_directory() -> bytes:
    """The value for tmp=True. Once tempfile has chosen a directory, it ignores TMPDIR."""
    chosen = getattr(sys.modules.get("tempfile"), "tempdir", None)
    return b"true" if chosen is None else os.path.abspath(to_c("tempfile.tempdir", chosen))


def _entries(value: object) -> Iterable[object]:
    if value is None:
        return ()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | os.PathLike):
        return value
    return (value,)


def _as_argument(option: str, texts: list[str]) -> str:
    if option in RULES:
        return f"{option}={texts!r}"
    if option == "name":
        return f"debug={texts[-1]!r}"
    return f"{option}={ {'true': True, 'false': False}.get(texts[-1], texts[-1])!r}"
