# SPDX-License-Identifier: MIT
"""Plain data, which is all that a child can send back.

A value is a flat run of msgpack scalars, in which an extension announces each container. So the
reader knows what a container will cost before it makes one.
"""

import itertools
import struct
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import msgpack

MAX_SIZE = 128 << 20
MAX_ITEMS = 2_000_000
MAX_DEPTH = 100

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
# A container's extension has its index here as its code.
CONTAINERS = (list, tuple, set, frozenset, dict)
BIG_INTEGER, COMPLEX = len(CONTAINERS), len(CONTAINERS) + 1
# An instance of a subclass, such as an enum's member, goes as its base type.
CONVERSIONS: dict[type, Callable[[Any], object]] = {
    str: str.__str__,
    int: int.__index__,
    float: float.__float__,
    bytes: memoryview,
    bytearray: memoryview,
}
# Keys that were chosen to collide take quadratic time. These allow for many times the usual.
KEYS_AT_ONCE, HASHING_SECONDS, SECONDS_FOR_A_KEY = 64, 1.0, 5e-6

TOO_LARGE = f"it is larger than {MAX_SIZE >> 20} MiB"
TOO_MANY = f"it has more than {MAX_ITEMS:,} items"
TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"


class NotPlain(Exception):
    """Its message says what is wrong with the value."""


class Writer:
    def __init__(self) -> None:
        self._packer = msgpack.Packer(autoreset=False, unicode_errors="surrogatepass")
        self._items = 0

    def encode(self, value: object) -> memoryview:
        """The result is valid until the next call, and must be released by then."""
        self._packer.reset()
        self._items = 0
        self._write(value, 0)
        encoded: memoryview = self._packer.getbuffer()
        if len(encoded) > MAX_SIZE:
            encoded.release()
            raise NotPlain(TOO_LARGE)
        return encoded

    def _write(self, value: Any, depth: int) -> None:
        kind = type(value)
        if kind is int and not -(1 << 63) <= value < 1 << 64:
            digits = value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True)
            self._packer.pack_ext_type(BIG_INTEGER, digits)
        elif kind in SCALARS and kind is not complex:
            self._packer.pack(value)
        elif isinstance(value, CONTAINERS):
            self._write_container(value, depth)
        elif isinstance(value, complex):
            self._packer.pack_ext_type(COMPLEX, struct.pack("dd", value.real, value.imag))
        else:
            base = next((base for base in CONVERSIONS if isinstance(value, base)), None)
            if base is None:
                raise NotPlain(f"it holds a {kind.__module__}.{kind.__qualname__}")
            self._packer.pack(CONVERSIONS[base](value))

    def _write_container(self, value: Any, depth: int) -> None:
        code = 0
        while not isinstance(value, CONTAINERS[code]):
            code += 1
        items = [*itertools.chain(*value.items())] if isinstance(value, dict) else [*value]
        self._items += len(items)
        if self._items > MAX_ITEMS or depth >= MAX_DEPTH:
            raise NotPlain(TOO_DEEP if depth >= MAX_DEPTH else TOO_MANY)
        self._packer.pack_ext_type(code, len(items).to_bytes(4, "little"))
        for item in items:
            self._write(item, depth + 1)


class _Container(NamedTuple):
    kind: type
    length: int


def _extension(code: int, data: bytes) -> object:
    if code == BIG_INTEGER:
        return int.from_bytes(data, "little", signed=True)
    if code == COMPLEX:
        return complex(*struct.unpack("dd", data))
    if code < 0:
        raise ValueError(code)
    return _Container(CONTAINERS[code], *struct.unpack("<I", data))


class _Reader:
    def __init__(self, data: bytes) -> None:
        tokens = msgpack.Unpacker(
            max_buffer_size=len(data),
            max_array_len=0,
            max_map_len=0,
            ext_hook=_extension,
            unicode_errors="surrogatepass",
        )
        tokens.feed(data)
        self._next = tokens.unpack
        self._items = 0
        self._hashing_seconds = HASHING_SECONDS

    def read(self, depth: int) -> Any:
        token = self._next()
        if type(token) in SCALARS:
            return token
        if type(token) is not _Container:
            raise ValueError(type(token))
        kind, length = token
        self._items += length
        if self._items > MAX_ITEMS or depth >= MAX_DEPTH:
            raise NotPlain(TOO_DEEP if depth >= MAX_DEPTH else TOO_MANY)
        items = [self.read(depth + 1) for _ in range(length)]
        if kind is dict:
            return self._fill({}, list(zip(items[::2], items[1::2], strict=True)))
        if kind is set or kind is frozenset:
            return kind(self._fill(set(), items))
        return items if kind is list else tuple(items)

    def _fill(self, table: Any, entries: list[Any]) -> Any:
        for start in range(0, len(entries), KEYS_AT_ONCE):
            some = entries[start : start + KEYS_AT_ONCE]
            began = time.thread_time()
            table.update(some)
            self._hashing_seconds += len(some) * SECONDS_FOR_A_KEY + began - time.thread_time()
            if self._hashing_seconds < 0:
                raise NotPlain("its keys collide so often that it takes too long to build")
        return table


def decode(data: bytes) -> Any:
    """Any bytes give either plain data or NotPlain."""
    try:
        return _Reader(data).read(0)
    except (ValueError, TypeError, LookupError, struct.error, msgpack.UnpackException):
        raise NotPlain("it is malformed") from None
    except RecursionError:
        raise NotPlain("it is nested too deep for the caller's stack") from None
