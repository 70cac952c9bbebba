# SPDX-License-Identifier: MIT
"""The architecture: who may include whom, and how much a folder holds."""

import ast
import graphlib
import re
import subprocess
from collections import defaultdict

import pytest

from support import ROOT

LIBRARY = ROOT / "userspace/libthreadbox"
TBCTL = ROOT / "tools/tbctl"
PYTHON = ROOT / "bindings/python/src/threadbox"
SOURCES = [
    path
    for top in (LIBRARY, TBCTL, ROOT / "bindings")
    for path in top.rglob("*")
    if path.suffix in (".c", ".h", ".py", ".java")
    and not {"build", "target"} & {*path.relative_to(top).parts}
]


def c_dependencies(top):
    for source in top.rglob("*.[ch]"):
        for name in re.findall(r'(?m)^#include "(.*)"', source.read_text()):
            assert (top / name).is_file(), f"{source} must name {name} from {top}"
            yield source.parent, top / name


def python_dependencies(top):
    for source in top.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                start = source.parents[node.level - 1]
                for name in [node.module] if node.module else [each.name for each in node.names]:
                    target = start.joinpath(*name.split("."))
                    yield source.parent, target / "__init__.py" if target.is_dir() else target


@pytest.mark.parametrize(
    ("top", "dependencies"),
    [(LIBRARY / "src", c_dependencies), (TBCTL, c_dependencies), (PYTHON, python_dependencies)],
    ids=["library", "tbctl", "python"],
)
def test_no_folders_depend_on_each_other(top, dependencies):
    graph = defaultdict(set)
    for folder, used in dependencies(top):
        graph[folder] |= {used.parent} - {folder}
    assert list(graphlib.TopologicalSorter(graph).static_order())[-1] == top


def test_each_backend_shows_the_rest_of_the_library_one_header():
    source = LIBRARY / "src"
    seen = {
        (folder, used.relative_to(source).as_posix())
        for folder, used in c_dependencies(source)
        if used.parent.name in ("lsm", "compat") and used.parent != folder
    }
    assert seen == {(source, "lsm/lsm.h"), (source, "compat/compat.h")}


def test_no_folder_is_crowded():
    folders = defaultdict(list)
    for path in SOURCES:
        folders[path.parent].append(path)
    assert TBCTL / "transaction" in folders
    assert [folder for folder, files in folders.items() if len(files) > 22] == []


@pytest.fixture(scope="module")
def compiles_in_tbctl():
    """Whether the command with which make compiles tbctl accepts an #include."""
    recipe = subprocess.check_output(
        ["make", "-n", "-W", "tools/tbctl/main.c", "build/obj/tbctl/main.o"], cwd=ROOT, text=True
    )
    command = re.search(r"(?m)^(.*)\\\n\s*-MMD", recipe)[1] + " -fsyntax-only -xc -"

    def compiles(name):
        source = f'#include "{name}"\n'.encode()
        options = {"shell": True, "cwd": ROOT, "capture_output": True}
        return subprocess.run(command, input=source, check=False, **options).returncode == 0

    return compiles


def test_tbctl_cannot_include_a_private_header(compiles_in_tbctl):
    assert compiles_in_tbctl("threadbox.h")
    assert compiles_in_tbctl("threadbox_tool.h")
    headers = sorted((LIBRARY / "src").rglob("*.h"))
    names = [path.relative_to(LIBRARY / "src") for path in headers]
    spellings = [spelling for name in names for spelling in (name, f"../src/{name}")]
    assert len(headers) > 20
    assert [spelling for spelling in spellings if compiles_in_tbctl(spelling)] == []
