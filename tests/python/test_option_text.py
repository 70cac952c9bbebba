# SPDX-License-Identifier: MIT
"""block, tmp, check_peers and port lists: their spellings, their errors, and their round trip."""

import os
import tempfile

import pytest

from threadbox import Policy, PolicyError
from threadbox._native import lib


def lines(policy):
    """The lines of the policy's file, after the version."""
    version, *rest = policy._text().decode().splitlines()
    assert version == "version = 1"
    return rest


def for_work(policy):
    made = Policy.__new__(Policy)
    made._own(lib.threadbox_policy_for_work(policy._handle), "")
    return made


@pytest.fixture
def reloaded(tmp_path):
    def reload(policy):
        (tmp_path / "policy").write_bytes(policy._text())
        return Policy.load(tmp_path / "policy")

    return reload


@pytest.mark.parametrize(
    ("option", "value", "written"),
    [
        ("connect", "*:80,443", ["*:80", "*:443"]),
        ("connect", "10.0.0.0/8:8000-8010", ["10.0.0.0/8:8000-8010"]),
        ("connect", "[::1]:1-65535,7,9-9", ["[::1]:1-65535", "[::1]:7", "[::1]:9"]),
        ("bind", "127.0.0.1:5-6,8", ["127.0.0.1:5-6", "127.0.0.1:8"]),
        ("block", "private", ["private"]),
        ("block", "Private", ["private"]),
        ("block", "10.1.2.3", ["10.1.2.3:*"]),
        ("block", "10.0.0.0/8", ["10.0.0.0/8:*"]),
        ("block", "10.0.0.0/8:25,465-587", ["10.0.0.0/8:25", "10.0.0.0/8:465-587"]),
        ("block", "*", ["*:*"]),
        ("block", "*:25", ["*:25"]),
        ("block", "::1", ["[::1]:*"]),
        ("block", "::", ["[::]:*"]),
        ("block", "fd00::1:80", ["[fd00::1:80]:*"]),
        ("block", "[::1]", ["[::1]:*"]),
        ("block", "[::1]:80", ["[::1]:80"]),
        *[("block", text, ["[fd00::/8]:*"]) for text in ("fd00::/8", "[fd00::/8]", "[fd00::]/8")],
        ("block", "::ffff:10.0.0.0/104", ["10.0.0.0/8:*"]),
        ("block", "unix:@bus", ["unix:@bus"]),
        ("block", "unix:/usr", ["unix:/usr"]),
        ("block", "unix:/usr/no*such", ["unix:/usr/no*such"]),
    ],
)
def test_a_rule_is_written_as_it_means(reloaded, option, value, written):
    policy = Policy("", **{option: value})
    assert lines(policy) == [f"{option} = {text}" for text in written]
    assert lines(reloaded(policy)) == lines(policy)


def test_a_host_name_takes_every_port_of_its_list():
    written = lines(Policy("", connect="localhost:80,90-99"))
    assert {"connect = 127.0.0.1:80", "connect = 127.0.0.1:90-99"} <= {*written}


def test_a_blocked_host_name_grants_nothing():
    written = lines(Policy("", block="localhost"))
    assert "block = 127.0.0.1:*" in written
    assert all(line.startswith("block = ") for line in written)


@pytest.mark.parametrize("option", ["connect", "bind", "block"])
def test_bad_ports(option):
    bad = ["", "0", "0-80", "80-", "-80", "-", "80-65536", "1-2-3", "80,", ",80", "80,,443"]
    for ports in [*bad, "80, 443", "80,*", "*,80", "1-*", "80,http", "9" * 40]:
        with pytest.raises(PolicyError, match=r"bad port .*8000-8010"):
            Policy("", **{option: f"127.0.0.1:{ports}"})
    with pytest.raises(PolicyError, match='"90-80": put the lower port first'):
        Policy("", **{option: "*:1,90-80"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"block": ""}, "bad host"),
        ({"block": "private:80"}, "private takes no port"),
        ({"block": "privat.invalid"}, "does not resolve"),
        ({"block": "10.0.0.1/8"}, "bits set beyond /8"),
        ({"block": "010.0.0.1"}, "bad IPv4 address"),
        ({"block": "10.0.0.1:80:90"}, "bad IPv6 address"),
        ({"block": "fd00::/8:80"}, "bad prefix length"),
        ({"block": "[10.0.0.1]"}, "brackets"),
        ({"block": "http://10.0.0.1"}, "this is a URL"),
        ({"block": "unix:/no/such/socket"}, "does not exist"),
        ({"connect": "private"}, "port is missing"),
        ({"tmp": "scratch"}, "use true, false or the absolute path"),
        ({"tmp": "/no/such"}, "no directory /no/such: create it"),
        ({"tmp": "/etc/passwd"}, "no directory /etc/passwd"),
        ({"check_peers": "maybe"}, "use true or false"),
    ],
    ids=str,
)
def test_bad_values(options, message):
    with pytest.raises(PolicyError, match=message):
        Policy("", **options)


@pytest.mark.parametrize(
    ("promise", "own", "other"),
    [("net", "10.0.0.1:80", "unix:@a"), ("unix", "unix:/usr/a", "10.0.0.1:80")],
)
def test_only_a_block_of_its_family_lets_a_connect_rule_stand_beside_the_promise(
    promise, own, other
):
    assert f"connect = {own}" in lines(Policy(promise, connect=own, block=own))
    for options in {"connect": own, "block": other}, {"bind": own, "block": own}:
        with pytest.raises(PolicyError, match="would limit nothing"):
            Policy(promise, **options)


def test_tmp_follows_tempfile_and_then_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", "/var/tmp")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert lines(Policy("", tmp=True)) == [f"tmp = {tmp_path}"]
    monkeypatch.setattr(tempfile, "tempdir", None)
    assert lines(Policy("", tmp=True)) == ["tmp = /var/tmp"]
    monkeypatch.setenv("TMPDIR", "")
    assert lines(Policy("rpath wpath", tmp=True)) == ["promises = rpath wpath", "tmp = /tmp"]
    monkeypatch.setenv("TMPDIR", "/no/such")
    with pytest.raises(PolicyError, match="set TMPDIR"):
        Policy("", tmp=True)


def test_a_later_tmp_replaces_an_earlier_one(tmp_path):
    policy = Policy.__new__(Policy)
    policy._describe("", None, False, {"tmp": "/var/tmp", "read": "/usr"})
    assert lib.threadbox_policy_set(policy._handle, b"tmp", b"/no/such") < 0
    assert lines(policy) == ["tmp = /var/tmp", "read = /usr"]
    assert lib.threadbox_policy_set(policy._handle, b"tmp", os.fsencode(tmp_path)) == 0
    assert lines(policy) == ["read = /usr", f"tmp = {tmp_path}"]


def test_narrowing(tmp_path):
    base = Policy("net", tmp=tmp_path)
    narrower = Policy(base, block="private", check_peers=True, tmp=False)
    assert lines(narrower) == ["promises = net", "check_peers = true", "block = private"]
    for options in {"tmp": True}, {"check_peers": False}, {"add_name_servers": True}:
        with pytest.raises(PolicyError, match="could allow more"):
            Policy(narrower, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"on_violation": "kill"}, {"inherit": False}, {"check_peers": False}],
    ids=str,
)
def test_a_round_trip_keeps_the_defaults_for_work(reloaded, options):
    policy = Policy("", **options)
    named = [f"{name} = {str(value).lower()}" for name, value in options.items()]
    assert lines(policy) == named
    expected = lines(for_work(policy))
    assert {*named} <= {*expected}
    assert lines(for_work(reloaded(policy))) == expected
    assert lines(reloaded(for_work(policy))) == expected


def test_repr():
    policy = Policy("net", block=["private", "*:25"], check_peers=True, tmp="/tmp")
    assert repr(policy) == "Policy('net', block=['private', '*:25'], check_peers=True, tmp='/tmp')"
