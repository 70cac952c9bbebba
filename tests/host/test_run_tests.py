# SPDX-License-Identifier: MIT
import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.parametrize(
    ("kind", "output", "status", "passed", "failed"),
    [
        ("tap", "1..2\nok 1 a\nok 2 b\n1..1\nok 1 c\n", 0, 3, 0),
        ("tap", "1..2\nok 1 a\nnot ok 2 b\n", 1, 1, 1),
        ("tap", "1..2\nok 1 a\nok 2 b # SKIP why\n", 0, 1, 1),
        ("tap", "1..3\nok 1 a\n", 0, 1, 2),
        ("tap", "1..1\nok 1 a\n1..0\n", 0, 1, 1),
        ("tap", "1..1\nok 1 a\n", 125, 1, 1),
        ("tap", "", 0, 0, 1),
        ("pytest", "== 4 passed, 1 warning in 61.0s (0:01:01) ==\n", 0, 4, 0),
        ("pytest", "== 1 failed, 4 passed, 2 skipped, 1 error in 1.0s ==\n", 1, 4, 4),
        ("pytest", "== no tests ran in 0.1s ==\n", 5, 0, 1),
        ("pytest", "test_a.py ..", 137, 0, 1),
    ],
)
def test_only_a_pass_counts_as_passed(tmp_path, kind, output, status, passed, failed):
    (tmp_path / "output").write_text(output)
    (tmp_path / "Makefile").write_text(f"run-suite-x:\n\tcat output; exit {status}\n")
    done = subprocess.run(
        [sys.executable, ROOT / "scripts/run_tests.py", f"x:{kind}"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout.splitlines()[-1] == f"{passed} passed, {failed} failed"
    assert done.returncode == (failed > 0)
