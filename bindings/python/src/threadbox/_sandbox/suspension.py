# SPDX-License-Identifier: MIT
"""Finds `await` and `yield` inside a `with` block, where a scope would confine unrelated code."""

import dis
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FrameType

from .._portable.errors import ThreadboxError

RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
SUSPENDING = ("YIELD_VALUE", "YIELD_FROM")
NO_FALL_THROUGH = ("RETURN_VALUE", "RAISE_VARARGS", "RERAISE", "JUMP_FORWARD", "JUMP_ABSOLUTE")
CACHED_FUNCTIONS = 1024

# The key is id(code), as hashing code is slow. Each entry holds its code, so the id is not reused.
_cache: dict[int, tuple[CodeType, dict[int, bool]]] = {}


def refuse_suspension(frame: FrameType) -> None:
    """Raise if the `with` block that this frame is entering can suspend."""
    while caller := frame.f_back:
        if frame.f_code.co_name == "__enter__":
            frame = caller
        elif _blocks(frame.f_code).get(frame.f_lasti) and (user := _contextmanager_user(caller)):
            frame = user
        else:
            break
    if _blocks(frame.f_code).get(frame.f_lasti) and not _is_fixture(frame):
        code = frame.f_code
        raise ThreadboxError(
            f"{code.co_filename}:{frame.f_lineno}: `await` or `yield` inside this `with` block "
            f"would confine whatever runs meanwhile: decorate {code.co_name} with @scope "
            "instead, or move it out of the block"
        )


def _contextmanager_user(frame: FrameType) -> FrameType | None:
    """Return the frame that enters this @contextmanager, unless a pool will exit it elsewhere."""
    user = frame.f_back
    if not user or not _runs(frame, "contextlib", "__enter__"):
        return None
    direct = user.f_code.co_name in ("__enter__", "enter_context")
    decorating = _runs(user, "contextlib", "inner")
    return user if direct or decorating or user.f_lasti in _blocks(user.f_code) else None


def _is_fixture(frame: FrameType) -> bool:
    return frame.f_back is not None and _runs(frame.f_back, "_pytest.fixtures", "call_fixture_func")


def _runs(frame: FrameType, module: str, function: str) -> bool:
    return frame.f_code.co_name == function and frame.f_globals.get("__name__") == module


def _blocks(code: CodeType) -> dict[int, bool]:
    """For each offset at which a `with` calls __enter__, whether its block can suspend."""
    known = _cache.get(id(code))
    if known is None:
        if len(_cache) >= CACHED_FUNCTIONS:
            _cache.clear()
        known = _cache[id(code)] = code, dict(_scan(code))
    return known[1]


if sys.version_info >= (3, 11):  # noqa: UP036 (the package supports 3.10)

    def _scan(code: CodeType) -> Iterator[tuple[int, bool]]:
        """A block is what its exception handler covers, directly or through inner handlers."""
        bytecode = dis.Bytecode(code)
        listing = list(bytecode)
        handlers = {
            offset: entry.target
            for entry in bytecode.exception_entries  # type: ignore[attr-defined]
            for offset in range(entry.start, entry.end, 2)
        }
        suspending = set()
        for instruction in listing:
            handler = handlers.get(instruction.offset) if instruction.opname in SUSPENDING else None
            while handler is not None and handler not in suspending:
                suspending.add(handler)
                handler = handlers.get(handler)
        for before, call, after in zip(listing, listing[1:], listing[2:], strict=False):
            special = before.opname == "LOAD_SPECIAL" and before.argrepr == "__enter__"
            if special or call.opname == "BEFORE_WITH":
                for offset in range(call.offset, after.offset, 2):
                    yield offset, handlers.get(after.offset) in suspending

else:

    def _scan(code: CodeType) -> Iterator[tuple[int, bool]]:
        listing = {each.offset: each for each in dis.get_instructions(code)}
        for offset, instruction in listing.items():
            if instruction.opname == "SETUP_WITH":
                yield offset, _reaches_suspension(listing, offset + 2)

    def _reaches_suspension(listing: dict[int, dis.Instruction], start: int) -> bool:
        """Follow every path until the interpreter's block stack drops the `with`."""
        pending, seen = [(start, 1)], set()
        while pending:
            offset, depth = pending.pop()
            if not depth or offset in seen or offset not in listing:
                continue
            seen.add(offset)
            instruction = listing[offset]
            name = instruction.opname
            if name in SUSPENDING:
                return True
            depth += name in ("SETUP_FINALLY", "SETUP_WITH", "SETUP_ASYNC_WITH")
            depth -= name in ("POP_BLOCK", "POP_EXCEPT", "END_ASYNC_FOR")
            if instruction.opcode in dis.hasjrel + dis.hasjabs:
                pending.append((instruction.argval, depth))
            if name not in NO_FALL_THROUGH:
                pending.append((offset + 2, depth))
        return False
