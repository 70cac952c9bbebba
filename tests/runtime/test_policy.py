# SPDX-License-Identifier: MIT
"""Policy: how Python's arguments become options and rules."""

import os

import pytest

from threadbox import Policy, PolicyError, ThreadboxError, current, permissions, sandbox_function


@pytest.fixture
def files(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    return tmp_path / "a", tmp_path / "b"


def readable(files, *arguments, **options):
    @sandbox_function(*arguments, **options)
    def attempt(file):
        try:
            return file.read_text()
        except PermissionError:
            return ""

    return "".join(map(attempt, files))


@pytest.mark.parametrize(
    "form", [str, os.fsencode, lambda path: path, lambda path: {path}, lambda path: iter([path])]
)
def test_forms_of_a_rule(files, form):
    assert readable(files, "", read=form(files[0]), write=None, on_violation="deny") == "a"


def test_a_copy_may_be_renamed_or_stricter(files, tmp_path):
    policy = Policy("", "Both", read=tmp_path, on_violation="deny")
    assert readable(files, policy, hide=files[0]) == "b"
    copy = sandbox_function(policy, "Copy", on_violation="kill")(current)()
    assert (copy.name, copy.mode) == ("Copy", "kill")
    assert (readable(files, policy), policy.name) == ("ab", "Both")


@pytest.mark.parametrize(
    "options",
    [
        {"read": "/"},
        {"WRITE": "/"},
        {"connect": "127.0.0.1:1"},
        {"complain": True},
        {"on_violation": "deny"},
        {"baseline": True},
    ],
)
def test_a_copy_may_not_be_wider(options):
    with pytest.raises(PolicyError, match="beside a Policy"):
        Policy(Policy("", baseline=False), **options)


def test_an_unnamed_policy_takes_each_functions_name():
    policy = Policy("net")
    assert sandbox_function(policy)(current)().name == "current"
    assert policy.name is None


def test_a_file_and_repr(files, tmp_path):
    file = tmp_path / "policy"
    file.write_text(f"version 1\nname Loaded\non_violation deny\nread {files[1]}\n")
    policy = Policy.load(file)
    assert (readable(files, policy), policy.name) == ("b", "Loaded")
    assert repr(policy) == f"Policy.load('{file}')"
    assert repr(Policy("net", "db", read="/usr", baseline=False)) == (
        "Policy('net', debug='db', read=['/usr'], baseline=False)"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"read": "/no/such/file"}, "/no/such/file"),
        ({"raed": ["/usr"]}, 'unknown option "raed"'),
        ({"read": [7]}, "an entry of read must be"),
        ({"baseline": None}, "use true or false"),
    ],
)
def test_errors_come_when_decorating(options, message):
    with pytest.raises(ThreadboxError, match=message):
        sandbox_function("", **options)(current)
    with pytest.raises(ThreadboxError, match=message):
        permissions("", **options)
    assert current() is None


def test_the_binding_opens_nothing_in_a_sandbox(app):
    body = """
        sys.path.append("/usr/share")
        threadbox.permissions(threadbox.Policy("threading", "Inner"))
        return threadbox.sandbox_function("", "Innermost")(threadbox.current)().name
    """
    result = app.call("threading", "import sys", body, baseline=False)
    assert (result.stdout, result.log) == ("Innermost\n", []), result
