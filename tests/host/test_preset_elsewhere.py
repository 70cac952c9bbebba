# SPDX-License-Identifier: MIT
"""The workspace preset on machines that lack something."""

import re

import pytest


@pytest.mark.parametrize("what", ["container", "mounts"])
def test_without_namespaces_it_says_what_it_cannot_do_and_its_cure_works(user, what):
    user.make({"work/.git/config": "", ".ssh/key": "secret"})
    user = user.refused(what)
    result = user.shell("--preset workspace --cwd work", "echo ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert "cannot keep other processes out of sight" in result.stderr
    preset = user.run("tbctl", "preset", "workspace").stdout
    user.make({"lesser.policy": re.sub(r"(?ms)^contain.*^cache.*?$", "tmp = true", preset)})
    script = (
        "cat ~/.ssh/key; touch .git/lock && rm .git/lock $(mktemp) && echo ran >made && cat made"
    )
    assert user.shell("--policy lesser.policy --cwd work", script).stdout == "ran\n"


def test_signals_stay_inside_with_an_older_landlock(user):
    script = """trap 'echo signalled' TERM; tbctl run -p proc --contain sh -c 'kill 0; echo ran'"""
    assert user.with_abi(5).run("sh", "-c", script, start_new_session=True).stdout == "ran\n"
