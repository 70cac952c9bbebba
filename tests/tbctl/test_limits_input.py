# SPDX-License-Identifier: MIT
"""tbctl run: quantities, and refusals before the command starts."""

from pathlib import Path

import pytest

from support import run
from support.limited import NOBODY, caller_with

BAD = {
    "--timeout": ["", "0", "-1s", "1e3", "inf", "1.5.2s", "5M", "9" * 30],
    "--cpu-time": ["soon"],
    "--memory": ["0M", "M", "0x10", "1X", "1Gb2", " 1G", "99999999T"],
    "--processes": ["0", "1.5", "2K", "4194305"],
    "--file-size": ["0.1"],
}


def refusal(*flags, **options):
    result = run(["tbctl", "run", *flags, "echo", "started"], **options)
    assert (result.status, result.stdout) == (125, "")
    return result.stderr


@pytest.mark.parametrize("flag", BAD)
def test_a_bad_quantity_is_refused(flag):
    for text in BAD[flag]:
        assert f'{flag} cannot be "{text}"' in refusal(flag, text)


@pytest.mark.parametrize(
    ("text", "size"), [("4096", 4096), ("512M", 512 << 20), ("1g", 1 << 30), ("1.5GiB", 3 << 29)]
)
def test_sizes_mean_what_they_say(text, size):
    result = run(["tbctl", "run", "--file-size", text, "sh", "-c", "ulimit -f"])
    assert int(result.stdout) * 512 == size


def test_a_large_odd_size_is_exact():
    size = str(2**52 + 1)
    result = run(["tbctl", "run", "-p", "rpath", "--file-size", size, "cat", "/proc/self/limits"])
    assert f" {size} " in result.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dry-run"], "--dry-run needs --transaction"),
        (["--check", "true"], "--check needs --transaction"),
        (["--stats", "/missing/stats"], "/missing/stats"),
        (["--transaction", "/a", "--transaction", "/b"], "given twice"),
        (["--timeout", "1m", "-p", "rpaht"], "rpaht"),
    ],
)
def test_bad_flags_are_refused(flags, message):
    assert message in refusal(*flags)


def test_stats_stay_empty_if_the_command_never_starts(tmp_path):
    stats = tmp_path / "stats"
    stats.write_text("stale")
    assert run(["tbctl", "run", "--stats", stats, "no-such-program"]).status == 127
    assert stats.read_text() == ""


def test_only_a_contained_run_needs_user_namespaces():
    setting = Path("/proc/sys/user/max_user_namespaces")
    before = setting.read_text()
    with caller_with("cgroup", NOBODY) as caller:
        setting.write_text("0")
        try:
            assert "need user namespaces" in refusal("--memory", "1G", **caller.options())
            assert run(["tbctl", "run", "true"], **caller.options()).status == 0
        finally:
            setting.write_text(before)
        assert caller.cgroups_left() == []
