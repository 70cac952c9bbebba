# SPDX-License-Identifier: MIT
"""tbctl learn: sections, --merge, and rules that survive a small change."""

import sys

import threadbox
from support import run

APP = """
    import socket, sys, threadbox
    @threadbox.confine("", "Load [all]")
    def load(name):
        open(name).close()
    @threadbox.confine("", "Phone")
    def phone():
        socket.socket(type=socket.SOCK_DGRAM).connect(("127.0.0.1", 9))
    for word in sys.argv[1:]:
        phone() if word == "phone" else load(word)
"""


def learn(project, *arguments):
    done = run(["tbctl", "learn", *arguments], cwd=project.path)
    assert done.status == 0, done
    return done


def test_each_named_sandbox_gets_a_section_and_a_merge_widens_it(project):
    project.write({"app.py": APP, "data/a": "", "data/b": ""})
    file = project.path / "app.policy"
    done = learn(project, "--rules", "-o", file, sys.executable, "app.py", "data/a")
    assert f'@confine("", "Load [all]", read=["{project.path}/data/a"])' in done.stdout
    assert "never used: threading (confine declares threading by itself)" in done.stdout
    assert file.read_text().endswith('\n["Load [all]"]\nread = data/a\n')
    learn(project, "--merge", file, sys.executable, "app.py", "data/b", "phone")
    assert threadbox.Policy.load(file, "Load [all]").rules == {
        "read": [f"{project.path}/data/a", f"{project.path}/data/b"]
    }
    assert threadbox.Policy.load(file, "Phone").rules == {"connect": ["127.0.0.1:9"]}
    assert threadbox.Policy.load(file).rules["connect"] == ["127.0.0.1:9"]


def test_a_merge_keeps_what_the_author_wrote(project, monkeypatch):
    monkeypatch.setenv("DATA", "data")
    before = [
        "version = 2",
        "promises = id  # for the daemon",
        "# The inputs",
        "read = ${DATA}",
        "read = out/old",
        "write = work",
        "read = work/fixed",
        "hide = key",
    ]
    names = ["data/a", "out/old", "work/fixed", "key", "other"]
    project.write(dict.fromkeys(names, ""))
    (project.path / "p").write_bytes("\r\n".join(before).encode())
    script = "read _ <data/a; read _ <key; read _ <other; : >out/new; : >work/fixed; (:)"
    done = learn(project, "--merge", "p", "sh", "-c", script)
    after = [*before, f"read = {project.path}/other", f"write = {project.path}/out", ""]
    after[1] = "promises = proc id  # for the daemon"
    after[4] = "# Replaced by a wider line: read = out/old"
    assert (project.path / "p").read_bytes().decode().split("\r\n") == after
    assert "key is left out, as the file hides that" in done.stderr
    assert "fixed is left out, as the file makes that read-only" in done.stderr
    assert learn(project, "--merge", "p", "sh", "-c", script)
    assert (project.path / "p").read_bytes().decode().split("\r\n") == after


def test_a_merge_finds_a_section_by_the_name_of_its_sandbox(project):
    policy = "version = 2\n[app]\nname = Load [all]\n"
    project.write({"app.py": APP, "a": "", "p": policy})
    done = learn(project, "--merge", "p", sys.executable, "app.py", "a", "phone")
    assert (project.path / "p").read_text() == f"{policy}promises = rpath\n"
    assert 'the sandbox "Phone" is left out' in done.stderr


def test_a_file_that_does_not_load_stops_a_merge_before_the_command_runs(project):
    project.write({"p": "version = 1\nread = absent\n"})
    done = run(["tbctl", "learn", "--merge", "p", "touch", "ran"], cwd=project.path)
    assert (done.status, (project.path / "ran").exists()) == (125, False)
    assert "p:2: " in done.stderr


def test_a_learned_build_survives_one_more_include(project):
    sources = {"src/main.c": "#include <stdio.h>\n", "src/more.h": "", "out/keep": "", "key": ""}
    project.write(sources)
    build = ["gcc", "-pipe", "-c", "src/main.c", "-o", "out/main.o"]
    learn(project, "--rules", "-o", "p", *build)
    assert "\nversion = 1\n" in (project.path / "p").read_text()
    project.write({"src/main.c": '#include <net/if.h>\n#include <math.h>\n#include "more.h"\n'})
    assert run(["tbctl", "run", "--policy", "p", *build], cwd=project.path).status == 0
    project.write({"src/main.c": '#include "../key"\n'})
    assert run(["tbctl", "run", "--policy", "p", *build], cwd=project.path).status != 0
