# SPDX-License-Identifier: MIT
"""The cases in the C files here, with the shared library and with the static one."""

import re
from pathlib import Path

import pytest

from support import ROOT, run

SOURCES = "".join(path.read_text() for path in sorted(Path(__file__).parent.glob("*.c")))
CASES = re.findall(r"(?m)^CASE\((\w+)\)", SOURCES)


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
