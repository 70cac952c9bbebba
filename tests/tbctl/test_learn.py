# SPDX-License-Identifier: MIT
import json
import os
import signal
import subprocess
import sys

import pytest

from support import ROOT, run


def learn(*arguments, **options):
    result = run(["tbctl", "learn", "--json", *arguments], **options)
    assert result.status == 0, result
    return json.loads(result.stdout), result


def fill(directory, count=20):
    directory.mkdir(parents=True, exist_ok=True)
    paths = [directory / f"file{number}" for number in range(count)]
    for path in paths:
        path.touch()
    return sorted(map(str, paths))


def test_each_flask_handler_is_reported_by_name_after_ctrl_c(tmp_path):
    argv = ["tbctl", "learn", sys.executable, ROOT / "tests/tbctl/fixtures/login_service.py"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, start_new_session=True) as tbctl:
        try:
            url = tbctl.stdout.readline().strip()
            curl = ["curl", "-fsS", "--noproxy", "*", "-b", "jar", "-c", "jar"]
            (tmp_path / "profile").write_text("{name: ada, password: secret}")
            for request in (
                ["-F", "profile=@profile", f"{url}/register"],
                ["-d", "name=ada&password=secret", f"{url}/login"],
                ["-X", "POST", f"{url}/logout"],
            ):
                assert run([*curl, *request], cwd=tmp_path).status == 0
        finally:
            os.killpg(tbctl.pid, signal.SIGINT)
        report = tbctl.stdout.read()

    assert tbctl.returncode == 0
    assert '@confine("net", "Logout module")' in report, report
    assert "declared but never used: rpath" in report.split("Sandbox: Logout module")[1]
    for name in ("Register module", "Login module"):
        # Whether a handler reads a file depends on what Flask has yet to import.
        assert any(f'@confine("{words}", "{name}")' in report for words in ("net", "rpath net"))
    assert 'net threading", "Main thread")' in report


def test_100000_files_lose_nothing_and_stay_out_of_the_kernel_log(tmp_path):
    groups = [tmp_path / "many" / str(number) for number in range(5)]
    for group in groups:
        group.mkdir(parents=True)
        for number in range(20_000):
            os.mknod(f"{group}/{number}")
    (tmp_path / "last").touch()
    script = "for d in 0 1 2 3 4; do seq -f many/$d/%g 0 19999; done | xargs cat; cat last"

    report, result = learn("--rules", "sh", "-c", script, cwd=tmp_path)

    assert report["complete"]
    ours = [path for path in report["command"]["rules"]["read"] if str(tmp_path) in path]
    assert ours == [str(tmp_path / "last"), *map(str, groups)]
    assert len(result.log) < 10


@pytest.mark.parametrize("name", ["home", ".ssh", "holder"])
def test_folding_stops_at_homes_and_credentials(tmp_path, name):
    (tmp_path / "holder/deep/.aws").mkdir(parents=True)
    guarded = fill(tmp_path / name)
    env = {**os.environ, "HOME": str(tmp_path / "home")}

    report, _ = learn("--rules", "cat", *guarded, *fill(tmp_path / "plain"), env=env)

    assert report["command"]["rules"]["read"] == [*guarded, str(tmp_path / "plain")]


def test_creating_in_a_home_directory_warns(tmp_path):
    env = {**os.environ, "HOME": str(tmp_path)}

    report, result = learn("--rules", "touch", tmp_path / "new", env=env)

    assert report["command"]["rules"]["write"] == [str(tmp_path)]
    assert "covers a home directory" in result.stderr


def test_an_odd_path_stays_one_value(tmp_path):
    odd = tmp_path / os.fsdecode(b"a \"b' #$(c)\\\x1b[1m\xff\npromises = proc")
    odd.write_text("contents")

    report, _ = learn("--rules", "-o", tmp_path / "policy", "cat", odd)

    assert run(["tbctl", "run", "--policy", tmp_path / "policy", "cat", odd]).stdout == "contents"
    assert run(["bash", "-c", report["command"]["paste"]]).stdout == "contents"
    assert "\x1b" not in run(["tbctl", "learn", "--rules", "cat", odd]).stdout


def test_a_sandbox_that_would_kill_is_learned_and_its_line_works(tmp_path):
    data = tmp_path / "données"
    data.write_text("contents")
    source = "from threadbox import *\n{}\ndef read(): print(open({!r}).read())\nread()"
    declared = source.format("""permissions("net", 'a "b" é')""", str(data))

    report, _ = learn("--rules", sys.executable, "-c", declared)

    (sandbox,) = report["sandboxes"]
    assert (sandbox["name"], sandbox["used"], sandbox["unused"]) == ('a "b" é', ["rpath"], ["net"])
    assert run([sys.executable, "-c", declared]).killed
    for key in ("line", "paste"):
        pasted = run([sys.executable, "-c", source.format(sandbox[key], str(data))])
        assert pasted.stdout == "contents\n"


def test_learning_leaves_an_outer_sandbox_in_force(tmp_path):
    outer = ["tbctl", "run", "-p", "rpath proc", "--on-violation", "deny"]

    result = run([*outer, "tbctl", "learn", "--json", "touch", tmp_path / "new"])

    assert not (tmp_path / "new").exists()
    assert result.status == 125
    assert not json.loads(result.stdout)["complete"]


def test_a_forbidden_operation_is_reported_and_the_status_passes_through():
    result = run(["tbctl", "learn", "sh", "-c", "unshare -m true; exit 7"])

    assert result.status == 7
    assert "no policy allows this" in result.stdout
