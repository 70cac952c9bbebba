# SPDX-License-Identifier: MIT
"""The cases of cases.c, with the shared library and with the static one."""

import re
from pathlib import Path

import pytest

from support import ROOT, run

CASES = re.findall(r'\{ "(\w+)", \1 \}', Path(__file__).with_name("cases.c").read_text())


@pytest.mark.parametrize("linkage", ["shared", "static"])
@pytest.mark.parametrize("case", CASES)
def test_case(case, linkage, tmp_path):
    result = run([ROOT / "build" / "tests" / f"library-{linkage}", case], cwd=tmp_path)
    assert (result.status, result.stdout, result.stderr) == (0, "done\n", "")


def test_only_threadbox_names_are_exported():
    listing = run(["nm", "-D", "--defined-only", ROOT / "build/lib/libthreadbox.so"]).stdout
    names = re.findall(r" [TDBR] (\w+)", listing)
    assert "threadbox_permissions" in names
    assert [name for name in names if not name.startswith("threadbox_")] == []
