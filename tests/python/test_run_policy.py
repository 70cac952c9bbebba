# SPDX-License-Identifier: MIT
"""threadbox.run() enforces the Policy that it was given, as it was when it was made."""

import os
import sys

import pytest

import threadbox
from support import run
from threadbox import Policy, ThreadboxError


@pytest.fixture
def files(tmp_path):
    for name in "shown", "secret":
        (tmp_path / name).write_text(name)
    return [tmp_path / "shown", tmp_path / "secret"]


def cat(paths, policy):
    return threadbox.run(["cat", *paths], policy, capture_output=True).stdout


@pytest.mark.parametrize("change", ["edited", "removed"])
def test_its_file_may_change_afterwards(files, tmp_path, change):
    file = tmp_path / "policy"
    file.write_text("version = 1\non_violation = deny\nread = shown\n")
    policy = Policy.load(file)
    if change == "edited":
        file.write_text("version = 1\npromises = rpath\n")
    else:
        file.unlink()
    assert cat(files, policy) == b"shown"


def test_sixty_thousand_rules_that_no_file_could_hold(files, tmp_path):
    filler = tmp_path / ("é" * 40)
    filler.touch()
    policy = Policy("", read=[*[filler] * 59_999, files[0]], on_violation="deny")
    assert cat(files, policy) == b"shown"


def test_any_path_survives_the_handover(tmp_path):
    deep = tmp_path.joinpath(*[os.fsdecode(b'\xff\n"\\ #' * 40)] * 15)
    deep.mkdir(parents=True)
    (deep / "file").write_text("deep")
    assert cat([deep / "file"], Policy("", read=deep)) == b"deep"


def test_a_link_that_is_repointed_does_not_move_its_rule(files, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(files[0])
    policy = Policy("", read=link, on_violation="deny")
    link.unlink()
    link.symlink_to(files[1])
    assert cat(files, policy) == b"shown"


def test_a_path_that_has_become_a_link_is_refused(files):
    policy = Policy("", read=files[0])
    files[0].unlink()
    files[0].symlink_to(files[1])
    with pytest.raises(ThreadboxError, match="shown has been replaced by a symbolic link"):
        cat(files, policy)


def test_addresses_survive_the_handover(tmp_path):
    script = """if True:
        import _socket as s, sys
        for address in eval(sys.argv[1]):
            family = s.AF_UNIX if type(address) is str else s.AF_INET6 if ":" in address[0] else 2
            try:
                s.socket(family, s.SOCK_DGRAM).bind(address)
                print("y", end="")
            except PermissionError:
                print("n", end="")"""
    rules = ["localhost:4000", "127.1.0.0/16:*", "[::1]:4001", "unix:@a b", f"unix:{tmp_path}/[s]*"]
    inside = [("127.0.0.1", 4000), ("127.1.2.3", 9), ("::1", 4001), "\0a b", f"{tmp_path}/[s]*"]
    outside = [("127.0.0.1", 4001), ("127.2.0.1", 9), ("::1", 4002), "\0a", f"{tmp_path}/s"]
    argv = [sys.executable, "-Sc", script, repr(inside + outside)]
    done = threadbox.run(argv, "rpath", bind=rules, on_violation="deny", capture_output=True)
    assert done.stdout == b"yyyyynnnnn"


def test_the_module_is_tbctl():
    module = [sys.executable, "-m", "threadbox"]
    assert run([*module, "--help"]).stdout == run(["tbctl", "--help"]).stdout
    ignored = ["run", "-p", "rpath", "grep", "SigIgn", "/proc/self/status"]
    assert run([*module, *ignored]).stdout == run(["tbctl", *ignored]).stdout != ""
