# SPDX-License-Identifier: MIT
"""Every language gives the table's verdicts, and the same messages."""

import signal
from pathlib import Path

import pytest

from cases.table import CANNOT, CASES, COMPAT
from support import run

HAS_MODULE = Path("/sys/kernel/security/threadbox").is_dir()


@pytest.fixture(scope="module")
def answers(runners, places):
    table = "".join(case.line(places) + "\n" for case in CASES.values())
    results = {language: run(argv, input=table) for language, argv in runners.items()}
    for result in results.values():
        assert result.status == 0, result.stderr
    return {
        language: dict(zip(CASES, result.stdout.splitlines(), strict=True))
        for language, result in results.items()
    }


@pytest.mark.parametrize("name", CASES)
def test_case(name, answers, places):
    answer = answers["c"][name]
    verdict = CASES[name].verdict if HAS_MODULE else COMPAT.get(name, CASES[name].verdict)
    if verdict.startswith(CANNOT):
        assert answer.startswith("error: ")
        assert verdict in answer
    else:
        assert answer.startswith(verdict.format(**places))
    assert {language: given[name] for language, given in answers.items()} == dict.fromkeys(
        answers, answer
    )


def test_what_was_denied_did_not_happen(answers, places):
    assert [path.name for path in places["dir"].glob("*/ne*")] == ["new"]


@pytest.mark.parametrize("language", ["c", "python", "java"])
def test_kill_mode(language, runners, places):
    table = [CASES[name].line(places, "kill") for name in ("connect", "connect_without_net")]
    result = run(runners[language], input="\n".join(table) + "\n")
    assert result.stdout == "ok\n"
    if HAS_MODULE:
        assert result.killed
        assert result.log[0].startswith("threadbox: net promise: denied for Thread: Case ")
    else:
        assert (result.status, result.log) == (-signal.SIGSYS, [])
