# SPDX-License-Identifier: MIT
import sys

from support import ROOT, run, run_python


def test_rules_guard_single_files_of_a_preopened_directory():
    result = run([sys.executable, "-u", "-m", "examples.wasm.demo"], cwd=ROOT)

    assert result.status == 0, result
    off, on = result.stdout.split("== Sandbox on ==")
    assert "copy settings.txt backup.txt -> done" in off
    assert "copy settings.txt backup.txt -> done" in on
    assert "The secret leaked.\nThe settings were overwritten." in off
    assert "The secret did not leak.\nThe settings are intact." in on
    assert all("denied for Thread: WASI module " in line for line in result.log), result
    denials = {(line.split()[1], line.rsplit("/", 1)[1]) for line in result.log}
    assert denials == {("rpath", "secret.txt"), ("wpath", "settings.txt")}


def test_starting_wasmtimes_workers_is_no_violation(tmp_path):
    (tmp_path / "in").write_text("hello")
    source = """
        import sys
        from examples.wasm.host import run_module
        from threadbox import sandbox_function

        confined = sandbox_function("threading", inherit=True, write=[sys.argv[1]])
        sys.exit(confined(run_module)(sys.argv[1], "in", "out"))
    """
    result = run_python(source, tmp_path, cwd=ROOT)

    assert (result.status, result.log) == (0, []), result
    assert (tmp_path / "out").read_text() == "hello"
