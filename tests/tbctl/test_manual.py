# SPDX-License-Identifier: MIT
"""The man pages and the completion keep up with --help."""

import re

import pytest

from support import ROOT, run

SOURCE = ROOT / "tools" / "tbctl"
COMPLETE = (
    'source "$0"; COMP_WORDS=(tbctl "$@"); COMP_CWORD=$#; _tbctl; printf "%s\\n" "${COMPREPLY[@]}"'
)


def completions(*words):
    result = run(["bash", "-c", COMPLETE, SOURCE / "tbctl.bash", *words])
    assert result.stderr == ""
    return set(result.stdout.split())


@pytest.mark.parametrize(
    "words", [[], ["learn"], ["run"], ["ps"], ["log"], ["doctor"], ["commit"], ["preset"]], ids=str
)
def test_every_flag_is_in_the_man_page_and_the_completion(words):
    flags = set(re.findall(r"--[a-z][a-z-]*", run(["tbctl", *words, "--help"]).stdout))
    page = (SOURCE / "man" / f"{'-'.join(['tbctl', *words])}.1").read_text()
    macros = " ".join(re.findall(r"^\.(?:It )?Fl .*", page, re.MULTILINE))
    assert flags
    assert flags <= {f"-{flag}" for flag in macros.split()}
    assert flags | {"--help"} == completions(*words, "--")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["l"], {"learn", "log"}),
        (["run", "-p", "rpath,n"], {"rpath,net"}),
        (["run", "--on-violation", "=", "d"], {"deny"}),
        (["run", "--connect", "localhost", ":", "80", "--hi"], {"--hide"}),
        (["run", "--read", "/etc/fsta"], {"/etc/fstab"}),
        (["learn", "--rules", "--", "tbct"], {"tbctl"}),
        (["run", "cat", "--hi"], set()),
    ],
)
def test_completion_follows_the_position(words, expected):
    assert completions(*words) == expected
