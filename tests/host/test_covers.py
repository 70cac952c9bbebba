# SPDX-License-Identifier: MIT
"""hide and islands for a command on the compat backend, which tbctl enforces by mounts."""

import os

import pytest

FILES = {
    "work/.env": "secret",
    "work/.git/config": "config",
    "work/.git/hooks/hook": "hook",
    "work/.git/hooks/logs/log": "",
    "work/keys/key": "secret",
    "work/keys/deep/public/key": "public",
    "work/keys/deep/note": "note",
}
GUARDS = "--hide work/.env --hide work/keys --read work/.git/hooks --read work/.git/config"
BASE = "-p proc --on-violation deny --read /"
FLAGS = f"{BASE} --write work {GUARDS}"
REFUSED = [
    *("cat work/.env", "cat work/keys/key", "echo >work/.env", "touch work/keys/new"),
    *("rm work/.env", "mv work/keys work/moved", "ln work/.env work/link", "chmod 0 work/keys"),
    *("echo >work/.git/config", "touch work/.git/hooks/new", "rm work/.git/hooks/hook"),
    *("mv work/.git work/moved", "ln work/.git/config work/link", "chmod 0 work/.git/config"),
    *("cat /proc/$PPID/root/$PWD/work/.env", "umount work/.env", "touch outside"),
]
ALLOWED = ["ls work", "cat work/.git/config", "echo >work/new", "mkdir work/.git/new"]


@pytest.fixture(autouse=True)
def files(user):
    user.make(FILES)


def succeeding(user, flags, commands, **options):
    """Returns the commands that succeed, and what tbctl said."""
    script = "".join(f"({command}) >/dev/null 2>&1 && echo '{command}'\n" for command in commands)
    result = user.shell(flags, script + "exit 0", **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines(), result.stderr


@pytest.mark.parametrize("more", ["", "--timeout 5m", "--transaction work"])
def test_guards_are_exact(user, more):
    worked, said = succeeding(user, f"{FLAGS} {more}", REFUSED + ALLOWED)
    assert worked == ALLOWED
    assert "Landlock" not in said
    assert (user.home / "work/new").exists()
    assert {name: (user.home / name).read_text() for name in FILES} == FILES


def test_hide_beside_the_promises(user):
    refused = ["cat work/keys/key", "touch work/keys/new", "mv work moved", "chmod 0 work/.env"]
    flags = "-p proc,rpath,wpath --hide work/keys --hide work/.env"
    assert succeeding(user, flags, refused + ALLOWED)[0] == ALLOWED


def test_the_nearest_rule_decides(user):
    flags = f"{FLAGS} --read work/keys/deep/public --write work/keys/deep/note"
    flags += " --write work/.git/hooks/logs"
    refused = ["cat work/keys/key", "touch work/keys/deep/public/new", "mkdir work/keys/deep/new"]
    allowed = ["cat work/keys/deep/public/key", "echo >work/keys/deep/note"]
    allowed += ["echo >work/.git/hooks/logs/new"]
    assert succeeding(user, flags, refused + allowed)[0] == allowed


@pytest.mark.parametrize("directory", ["work/keys/deep", "work/.git/hooks", "work/.git"])
def test_the_working_directory_does_not_lead_beneath_a_mount(user, directory):
    flags = FLAGS.replace("work", f"{user.home}/work")
    commands = ["cat note", "cat ../key", "cat hook && echo >>hook", "echo >>config", "true"]
    assert succeeding(user, flags, commands, cwd=user.home / directory)[0] == ["true"]


def test_a_bind_mount_is_covered_too(user):
    script = (
        f"mkdir alias; mount --bind work alias; tbctl run {FLAGS} cat alias/.env alias/.git/config"
    )
    assert user.in_namespace().run("sh", "-c", script).stdout == "config"


def test_an_inherited_descriptor_does_not_lead_around_a_mount(user):
    directory = os.open(user.home / "work", os.O_RDONLY)
    try:
        command = f"cat /proc/self/fd/{directory}/.env"
        worked, said = succeeding(user, FLAGS, [command], pass_fds=[directory])
    finally:
        os.close(directory)
    assert (worked, f"descriptor {directory}" in said) == ([], True)
    with open(user.home / "work/.git/hooks/hook") as file:
        assert succeeding(user, FLAGS, ["echo >/dev/stdin"], stdin=file)[0] == []


@pytest.mark.parametrize("what", ["container", "mounts"])
def test_without_namespaces_landlock_takes_over(user, what):
    worked, said = succeeding(user.refused(what), FLAGS, [*REFUSED, "cat work/.git/config"])
    assert worked == ["cat work/.git/config"]
    assert "allow user namespaces" in said


def test_run_from_python(user):
    source = """
        command = ["sh", "-c", "cat work/.env; echo made >work/new; cat work/new"]
        threadbox.run(command, "proc rpath", write=["work"], hide=["work/.env"])
    """
    assert user.python(source) == ["made"]
