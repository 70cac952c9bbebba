# SPDX-License-Identifier: MIT
"""A dry run warns of what it cannot hold back, and claims no more than is true."""

import pytest

from support import run


def transact(tmp_path, *words):
    (tmp_path / "top/inner").mkdir(parents=True)
    (tmp_path / "other").mkdir()
    return run(["tbctl", "run", "--transaction", "top", *words], cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["-p", "wpath"], "wpath"),
        (["--write", "other"], "/other"),
        (["--write", "."], "--write"),
        (["--complain"], "--complain"),
        (["-p", "unix"], "sockets"),
        (["--connect", "127.0.0.1:9"], "sockets"),
        (["--check", "true"], "--check"),
    ],
)
def test_a_way_out_is_named_before_the_start(tmp_path, flags, named):
    errors = transact(tmp_path, "--dry-run", *flags, "sh", "-c", "echo started >&2")
    before, after = errors.split("\nstarted\n")
    assert "warning: " in before
    assert named in before
    assert "unchanged" not in after
    assert "whatever the command did outside it stands" in after


def test_a_tight_dry_run_has_no_warning(tmp_path):
    errors = transact(tmp_path, "--dry-run", "-p", "rpath,proc", "--write", "top/inner", "true")
    assert "warning" not in errors
    assert errors.endswith(f"tbctl: this was a dry run: {tmp_path}/top is unchanged\n")


def test_a_discarded_transaction_claims_no_more(tmp_path):
    assert "outside it stands" in transact(tmp_path, "-p", "wpath", "false")
