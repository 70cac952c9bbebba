# SPDX-License-Identifier: MIT
"""The workspace preset's edges. tests/workspace tries it with real tools."""

import socket

import pytest

PRESET = "--preset workspace --cwd work"


@pytest.fixture(autouse=True)
def workspace(user):
    user.make({"work/.keep": ""})


def succeeding(user, flags, commands):
    script = "".join(f"({command}) >/dev/null 2>&1 && echo '{command}'\n" for command in commands)
    result = user.shell(flags, script + "exit 0")
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_a_copy_of_the_preset_does_the_same(user):
    files = {".ssh/key": "", ".cache/old": "", ".cache/huggingface/token": "", ".profile": ""}
    user.make({**files, "work/.git/config": "", "work/.git/modules/a/b/HEAD": ""})
    user.make({"copy.policy": user.run("tbctl", "preset", "workspace").stdout})
    user.environment["TOKEN"] = "secret"
    refused = ["cat ~/.ssh/key", "cat ~/.cache/huggingface/token", "echo >~/.profile"]
    refused += ["printenv TOKEN", "cat /proc/1/environ", "echo >.git/config", "mkdir .git/hooks"]
    refused += ["echo >.git/commondir", "echo >.git/modules/a/b/config", "mv .git moved"]
    allowed = ["cat ~/.profile", "echo >new", "echo >.git/index", "rm ~/.cache/old"]
    allowed += ["mkdir -p $npm_config_cache", "echo >~/.cache/new"]
    for flags in (PRESET, "--policy copy.policy --cwd work"):
        assert succeeding(user, flags, refused + allowed) == allowed
    assert sorted(path.name for path in (user.home / ".cache").iterdir()) == ["huggingface", "old"]
    assert not (user.home / ".npm").exists()


def test_further_flags_add_to_it(user):
    user.make({".cache/old": "", "work/.env": ""})
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        commands = [f'bash -c "echo >/dev/tcp/127.0.0.1/{port}"', "cat .env", "rm ~/.cache/old"]
        assert succeeding(user, f"{PRESET} --hide work/.env", commands) == commands[2:]
        assert succeeding(user, f"{PRESET} -p rpath,net,unix", commands) == commands
        flags = f"{PRESET} --connect 127.0.0.1:{port} --write .cache"
        assert succeeding(user, flags, commands) == commands
    assert not (user.home / ".cache/old").exists()


def test_a_planted_git_file_opens_no_other_directory(user):
    user.make({"other/.git/config": "", "work/.git": "gitdir: ../other/.git\n"})
    result = user.shell(PRESET, "echo >../other/.git/new || echo >.git || echo refused")
    assert result.stdout == "refused\n"
    assert "git worktree repair" in result.stderr


def test_odd_names_and_a_linked_hooks_directory(user):
    user.make({"[a]*/.git/config": "", "[a]*/shared/hook": ""})
    (user.home / "[a]*/.git/hooks").symlink_to("../shared")
    commands = ["echo >.git/hooks/hook", "rm -f .git/hooks; mkdir .git/hooks"]
    commands += ["echo >.git/commondir", "echo >.git/index"]
    assert succeeding(user, "--preset workspace --cwd [a]*", commands) == commands[-1:]


def test_a_name_is_guarded_in_a_transaction(user):
    flags = "--on-violation deny --transaction work --read work/.envrc"
    assert succeeding(user, f"-p proc {flags}", ["echo >work/.envrc"]) == []


def test_it_warns_only_of_a_wide_workspace(user):
    assert user.shell(PRESET, "true").stderr == ""
    assert "home directory" in user.shell("--preset workspace", "true").stderr
    assert "directory is /," in user.shell("--preset workspace --cwd /", "true").stderr
