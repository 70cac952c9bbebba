# SPDX-License-Identifier: MIT
"""Promises and rules mean the same on every filesystem, starting from a cold cache."""

from functools import partial

import pytest

from storage.filesystems import KINDS
from storage.operations import CHANGES, OLD, READS, REFUSED, attempt, prepare, read

pytestmark = pytest.mark.parametrize("kind", KINDS)


def try_each(storage, place, operations, promises, rule=None):
    """Tries each operation that the filesystem has. A rule names the upper directory alone."""
    chosen = {name: each for name, each in operations.items() if each.needs not in storage.lacks}
    for name, operation in chosen.items():
        prepare(place / name, operation)
    storage.forget()
    rules = {rule: place} if rule else {}
    outcomes = {
        name: attempt(partial(operation.act, place / name), promises, **rules)
        for name, operation in chosen.items()
    }
    storage.forget()
    return outcomes


@pytest.mark.parametrize(("promises", "rule"), [("rpath", None), ("", "read")])
def test_reading_is_allowed(storage, place, promises, rule):
    outcomes = try_each(storage, place, READS, promises, rule)
    assert outcomes == {name: READS[name].result for name in outcomes}


@pytest.mark.parametrize(("promises", "rule"), [("wpath", None), ("", "write")])
def test_changing_is_allowed(storage, place, promises, rule):
    outcomes = try_each(storage, place, CHANGES, promises, rule)
    assert outcomes == dict.fromkeys(outcomes)
    assert [name for name in outcomes if not CHANGES[name].shows(place / name)] == []


@pytest.mark.parametrize(("promises", "rule"), [("wpath", None), ("rpath wpath", "hide")])
def test_reading_is_refused(storage, place, promises, rule):
    outcomes = try_each(storage, place, READS, promises, rule)
    assert outcomes == dict.fromkeys(outcomes, REFUSED)


@pytest.mark.parametrize(
    ("promises", "rule"), [("rpath", None), ("", "read"), ("rpath wpath", "hide")]
)
def test_changing_is_refused_and_changes_nothing(storage, place, promises, rule):
    outcomes = try_each(storage, place, CHANGES, promises, rule)
    assert outcomes == dict.fromkeys(outcomes, REFUSED)
    assert [name for name in outcomes if CHANGES[name].shows(place / name)] == []
    assert [name for name in outcomes if read(place / name / "file") != OLD] == []
