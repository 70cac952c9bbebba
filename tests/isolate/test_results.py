# SPDX-License-Identifier: MIT
"""What comes back from an isolated call, also when the child forges it."""

import collections
import enum
import functools
import json
import os
import pickle
import random
import traceback

import pytest

from threadbox import ArgumentError, IsolationError, PolicyError, isolate
from threadbox._isolate import channel, plain


@isolate("", on_violation="deny")
def evaluate(source):
    return eval(source)


@isolate("")
def echo(value):
    return value


@isolate("")
def throw(error):
    raise error


@isolate("")
def forge(kind, data):
    """Writes the reply itself, as code that has taken over the child can."""
    store = channel.store
    channel.store = lambda file, *_honest: store(file, kind, data)


class Colour(enum.IntEnum):
    RED = 1


class Payload:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def nested(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), None)


def encoded(value):
    return bytes(plain.Writer().encode(value))


@pytest.mark.parametrize(
    "value",
    [
        None, True, -(2**63) - 1, 2**64, 10**400, float("inf"), 1 + 2j, "é\udc80\0", b"\xff",
        [], (), {1, "a"}, frozenset({(1, 2)}), {(1, 2): [{"a": (None,)}], 3: b""}, nested(100),
    ],
    ids=lambda value: ascii(value)[:20],
)  # fmt: skip
def test_plain_data_keeps_its_value_and_its_type(value):
    result = echo(value)
    assert (result, type(result)) == (value, type(value))


def test_a_subclass_comes_back_as_its_base():
    result = echo([Colour.RED, collections.OrderedDict(a=1), bytearray(b"x")])
    assert repr(result) == "[1, {'a': 1}, b'x']"


def test_a_large_argument_and_result_pass_whole():
    data = os.urandom(1 << 20) * 32
    assert echo(data) == data


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("[object()]", "it holds a builtins.object"),
        ("nested(101)", "nested more than 100 deep"),
        ("[0] * 2_000_001", "more than 2,000,000 items"),
        ("(cycle := [], cycle.append(cycle))", "nested more than 100 deep"),
    ],
)
def test_another_result_is_an_error_that_says_why(source, problem):
    with pytest.raises(IsolationError, match=problem) as caught:
        evaluate(source)
    assert caught.value.outcome == "exit"


@pytest.mark.parametrize("kind", [channel.RETURNED, channel.RAISED, channel.NOT_PLAIN])
def test_a_forged_pickle_is_never_loaded(kind, tmp_path):
    with pytest.raises(IsolationError):
        forge(kind, pickle.dumps(Payload(tmp_path / "owned")))
    assert not (tmp_path / "owned").exists()


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"\xd6\x00\x01\x00\x00\x00" * 100_000, "nested more than 100 deep"),
        (b"\xd6\x00\xff\xff\xff\xff", "more than 2,000,000 items"),
        (b"\xdd\xff\xff\xff\xff", "malformed"),
        (b"\xc6\xff\xff\xff\xff", "malformed"),
        (b"", "malformed"),
    ],
    ids=["deep", "long", "array", "bytes", "empty"],
)
def test_the_caller_keeps_the_bounds_itself(data, problem):
    with pytest.raises(IsolationError, match=problem):
        forge(channel.RETURNED, data)


def test_damaged_data_is_either_plain_or_refused():
    sample, chance = encoded({"a": [1, (2.5, {b"x"}), 10**30, 1j], 2: None}), random.Random(1)
    outcomes = collections.Counter()
    for _ in range(2000):
        damaged = bytearray(sample)
        damaged[chance.randrange(len(sample))] = chance.randrange(256)
        try:
            encoded(plain.decode(bytes(damaged)))
            outcomes["plain"] += 1
        except plain.NotPlain:
            outcomes["refused"] += 1
    assert outcomes.keys() == {"plain", "refused"}


@pytest.mark.parametrize(
    "error",
    [
        ValueError("bad", 3),
        KeyError("k"),
        FileNotFoundError(2, "No such file", "a.txt"),
        UnicodeDecodeError("utf-8", b"\xff", 0, 1, "invalid start byte"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_a_built_in_exception_keeps_its_type_and_shows_where_it_was_raised(error):
    with pytest.raises(type(error)) as caught:
        throw(error)
    assert (type(caught.value), str(caught.value)) == (type(error), str(error))
    assert "raise error" in str(caught.value.__cause__)


@pytest.mark.parametrize(
    ("error", "name"),
    [
        (json.JSONDecodeError("bad", "", 0), "json.decoder.JSONDecodeError"),
        (SystemExit(0), "SystemExit"),
        (KeyboardInterrupt(), "KeyboardInterrupt"),
        (StopIteration(), "StopIteration"),
    ],
)
def test_any_other_exception_comes_back_by_name(error, name):
    with pytest.raises(IsolationError) as caught:
        throw(error)
    assert caught.value.raised == name
    assert str(error) in str(caught.value)


def test_an_exception_cannot_forge_a_line_of_the_log():
    with pytest.raises(ValueError) as caught:
        throw(ValueError("a\nERROR forged\x1b[2J"))
    text = "".join(traceback.format_exception(caught.value))
    assert "\nERROR forged" not in text
    assert "\x1b" not in text


def test_a_refusal_in_deny_mode_is_a_permission_error():
    with pytest.raises(PermissionError):
        evaluate("open('/etc/shadow-that-is-new', 'w')")


def test_methods_keywords_and_recursion_work():
    class Tool:
        @staticmethod
        @isolate("")
        def factorial(n, *, product=1):
            return Tool.factorial(n - 1, product=product * n) if n else product

    assert Tool.factorial(5, product=2) == 240
    assert Scale(3).times(4) == 12


class Scale:
    def __init__(self, factor):
        self.factor = factor

    @isolate("")
    def times(self, number):
        return self.factor * number


async def coroutine(): ...


@pytest.mark.parametrize(
    ("mistake", "kind", "cure"),
    [
        (lambda: isolate("", timeout=-1), PolicyError, "such as 5"),
        (lambda: isolate("", memory="lots"), PolicyError, "such as 4096"),
        (lambda: isolate("network")(len), PolicyError, "net"),
        (lambda: isolate("")(coroutine), ArgumentError, "asyncio.to_thread"),
        (lambda: isolate("")(Scale), ArgumentError, "only a function"),
        (lambda: echo(lambda: 0), ArgumentError, "pass data"),
        (lambda: echo.map([1], workers=0), PolicyError, "above zero"),
    ],
)
def test_bad_input_is_refused_with_its_cure(mistake, kind, cure):
    with pytest.raises(kind, match=cure):
        mistake()
