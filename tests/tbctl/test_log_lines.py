# SPDX-License-Identifier: MIT
"""Which lines of a saved log count."""

import json
import re

import pytest

from support import ROOT, run

HEAD = "threadbox: net promise: denied for Thread: "
TAIL = " pid=5 tid=6 comm=app mode=deny layer=thread declared= operation=connect address=[::1]:80"
PREFIXES = [
    "",
    "[    1.500000] ",
    "<4>[    1.500000][  T6] ",
    "kern  :warn  : [Fri Dec 25 10:00:00 2026] ",
    "Dec  5 10:00:00 threadbox kernel: ",
    "2026-12-25T10:00:00+00:00 host kernel: [    1.500000] ",
]
QUOTES = [
    "[    1.500000] usb 1-1: Product: ",
    "[    1.500000] [drm] ",
    "Dec 25 10:00:00 host app[7]: ",
    "Dec 25 10:00:00 host app[7]: Dec 25 10:00:00 host kernel: ",
    "Dec 25 10:00:00 host kernel: audit: ",
]


def learn(lines):
    return run(["tbctl", "learn", "--json", "--from-log", "-"], input="\n".join([*lines, ""]))


def test_only_the_kernels_own_lines_count():
    lines = [f"{prefix}{HEAD}n{i}{TAIL}" for i, prefix in enumerate(PREFIXES + QUOTES)]
    names = {sandbox["name"] for sandbox in json.loads(learn(lines).stdout)["sandboxes"]}
    assert names == {f"n{i}" for i in range(len(PREFIXES))}


@pytest.mark.parametrize(
    "rest",
    [
        "cut",
        "cut" + TAIL.removesuffix(":80"),
        "cut" + TAIL.removesuffix("ect address=[::1]:80"),
        "cut" + TAIL + " path=/a\\x2",
        "forged" + TAIL + TAIL,
    ],
)
def test_a_cut_or_forged_line_makes_the_report_incomplete(rest):
    result = learn([HEAD + rest, HEAD + "whole" + TAIL])
    assert result.status == 125
    assert [sandbox["name"] for sandbox in json.loads(result.stdout)["sandboxes"]] == ["whole"]


def test_every_operation_of_the_kernel_is_known_whole_and_cut():
    in_hooks = set()
    for path in (ROOT / "security" / "threadbox").glob("*.c"):
        code = re.sub(
            r"(?s)/\*.*?\*/|(?:strcmp|memcmp|str_has_prefix)\(.*?\)", "", path.read_text()
        )
        if re.search(r"LSM_HOOK_INIT|\.operation =|tb_kill_for", code):
            in_hooks |= set(re.findall(r'"([a-z_]+)"', code))
    source = (ROOT / "tools" / "tbctl" / "events" / "event.c").read_text()
    listed = re.findall(r'"(\w+)"', re.search(r"(?s)operations\[\] = \{.*?\}", source)[0])
    assert listed == sorted(in_hooks)

    words = {*listed, *(name[:-1] for name in listed)}
    result = learn(f"{HEAD}{word}{TAIL.split('connect')[0]}{word}" for word in words)
    assert {sandbox["name"] for sandbox in json.loads(result.stdout)["sandboxes"]} == in_hooks


def test_counts_of_dropped_lines_cannot_add_up_to_nothing():
    dropped = [f"threadbox: {count} lines dropped" for count in (2**63 - 1, 2**63 - 1, 2)]
    result = learn([*dropped, HEAD + "whole" + TAIL])
    assert (result.status, json.loads(result.stdout)["complete"]) == (125, False)
