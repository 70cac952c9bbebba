# SPDX-License-Identifier: MIT
"""Programs that run for long: their search path changes, and their code is replaced."""

import zipfile

import pytest

from support import run_python


def assert_prints(result, text):
    assert (result.stdout, result.log) == (text + "\n", []), result


@pytest.mark.parametrize("keeps_modules", [False, True])
def test_jobs_leave_the_baseline_as_it_was(app, keeps_modules):
    result = app.run(f"""
        import os, shutil, sys, tempfile, threadbox
        from threadbox._baseline import ffi, lib

        def rules():
            return ffi.string(lib.threadbox_baseline_describe()).count(b"\\n")

        job, top, counts = threadbox.sandbox_function("")(__import__), tempfile.mkdtemp(), set()
        for number in range(12):
            os.mkdir(directory := f"{{top}}/{{number}}")
            open(f"{{directory}}/job{{number}}.py", "w").close()
            sys.path.insert(0, directory)
            job(f"job{{number}}")
            counts.add(rules())
            sys.path.remove(directory)
            shutil.rmtree(directory) if {keeps_modules} else sys.modules.pop(f"job{{number}}")
        print(len(counts))
    """)
    assert_prints(result, "1")


def test_a_volume_that_has_left_the_search_path_can_be_unmounted(app):
    app.launcher = ["unshare", "--mount"]
    result = app.run("""
        import os, subprocess, sys, tempfile, time, threadbox
        sys.path.append(volume := tempfile.mkdtemp())
        subprocess.run(["mount", "-t", "tmpfs", "none", volume], check=True)
        with threadbox.scope(""):
            pass
        sys.path.pop()
        with threadbox.scope(""):
            pass
        # The kernel frees a policy in the background.
        for _ in range(50):
            if subprocess.run(["umount", volume]).returncode == 0:
                print("unmounted")
                break
            time.sleep(0.1)
    """)
    assert_prints(result, "unmounted")


def test_the_work_for_the_first_sandbox_is_linear_in_the_search_path(tmp_path):
    source = """
        import os, sys, threadbox
        sys.path.remove("")
        for number in range(int(sys.argv[1])):
            os.makedirs(f"{os.getcwd()}/{number}", exist_ok=True)
            sys.path.append(f"{os.getcwd()}/{number}")
        steps = 0
        def count(*_):
            global steps
            steps += 1
        sys.setprofile(count)
        threadbox.permissions("")
        print(steps)
    """
    steps = [int(run_python(source, n, cwd=tmp_path).stdout) for n in (200, 400, 800)]
    assert steps[2] - steps[1] < 2.1 * (steps[1] - steps[0])


DEPLOYS = {
    "rename": 'os.rename("srv/live", "srv/previous"); os.rename("srv/next", "srv/live")',
    "link": 'os.symlink("next", "srv/new"); os.rename("srv/new", "srv/current")',
}


@pytest.mark.parametrize(
    ("deploy", "entry", "confine"),
    [
        ("rename", "live", 'threadbox.sandbox_function("")'),
        ("link", "current", 'threadbox.sandbox_function("")'),
        ("rename", "live", 'threadbox.scope("")'),
        ("rename", "live", "for_good"),
    ],
)
def test_a_late_import_after_a_deploy(app, tmp_path, deploy, entry, confine):
    app.write("../srv/live/src/late.py", "VALUE = 'old'")
    app.write("../srv/next/src/late.py", "VALUE = 'new'")
    secret = app.write("../srv/next/src/.env", "SECRET=1")
    (tmp_path / "srv/current").symlink_to("live")
    source = f"""
        import os, sys, threadbox
        from concurrent.futures import ThreadPoolExecutor
        sys.path.append(os.path.abspath("srv/{entry}/src"))

        def for_good(function):
            pool = ThreadPoolExecutor(1, initializer=threadbox.permissions, initargs=[""])
            return lambda *args: pool.submit(function, *args).result()

        call = {confine}(lambda function, argument: function(argument))
        call(__import__, "os")
        {DEPLOYS[deploy]}
        print(call(__import__, "late").VALUE)
        call(open, "srv/{entry}/src/{secret.name}")
    """
    result = app.run(source, cwd=tmp_path)
    assert (result.stdout, result.killed) == ("new\n", True), result
    assert "/src/.env" in result.log[0]


def test_thousands_of_decorators_leave_descriptors_for_the_program(app):
    result = app.run("""
        import os, threadbox
        decorate = threadbox.scope("", read="/etc/passwd")
        handlers = [decorate(lambda: len(open("/etc/passwd").read()) > 0) for _ in range(2000)]
        print(len(os.listdir("/proc/self/fd")) < 80, all(handler() for handler in handlers))
    """)
    assert_prints(result, "True True")


@pytest.mark.parametrize("entry", ["bundle.zip", "vendor/site-packages"])
def test_a_loaded_package_outlives_its_entry(app, entry):
    files = {"kept/__init__.py": "", "kept/late.py": "", "kept/data.txt": "data"}
    with zipfile.ZipFile(app.write("bundle.zip", ""), "w") as bundle:
        for name, text in files.items():
            bundle.writestr(name, text)
            app.write(f"vendor/site-packages/{name}", text)
    setup = (
        f"import os, sys; sys.path.append(os.path.abspath({entry!r})); import kept; sys.path.pop()"
    )
    body = "import kept.late, pkgutil; return pkgutil.get_data('kept', 'data.txt')"
    assert_prints(app.call("", setup, body), "b'data'")


def test_a_linked_module_does_not_open_its_targets_directory(app):
    target = app.write("../home/settings.py", "")
    neighbour = app.write("../home/secret.py", "").resolve()
    app.write("main.py", "").with_name("settings.py").symlink_to(target)
    result = app.call("", "import settings", f"open(settings.__file__); open('{neighbour}')")
    assert result.killed, result
    assert f"path={neighbour}" in result.log[0]


def test_the_baseline_does_not_follow_the_working_directory(app):
    stranger = app.write("../elsewhere/settings.py", "").resolve()
    setup = f"""
        import os, sys
        sys.path.append("")
        threadbox.sandbox_function("")(int)()
        os.chdir("{stranger.parent}")
        import colorsys
    """
    result = app.call("", setup, "open('settings.py')")
    assert result.killed, result
    assert f"path={stranger}" in result.log[0]
