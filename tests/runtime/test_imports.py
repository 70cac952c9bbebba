# SPDX-License-Identifier: MIT
"""Python may load code in any sandbox, but the data beside that code stays out of reach."""

import zipfile

import pytest

LATE = "from package import late; return late.VALUE"


@pytest.fixture(autouse=True)
def modules(app):
    app.write("package/__init__.py", "")
    app.write("package/late.py", "VALUE = 7\ndef fail():\n    return 1 / 0  # the culprit\n")
    app.write(".env", "SECRET=1")
    app.write("package/data.json", "{}")


def assert_prints(result, text):
    assert (result.stdout, result.log) == (text + "\n", []), result


@pytest.mark.parametrize(("promises", "cached"), [("", 0), ("rpath", 0), ("wpath", 2)])
def test_a_late_import_with_a_cold_cache(app, promises, cached):
    assert_prints(app.call(promises, "", LATE), "7")
    assert len(list(app.directory.rglob("*.pyc"))) == cached


def test_a_late_import_beside_an_empty_cache_directory(app):
    (app.directory / "package/__pycache__").mkdir()
    assert_prints(app.call("", "", LATE), "7")


@pytest.mark.parametrize(("promises", "missing"), [("", "rpath"), ("rpath", "wpath")])
def test_a_late_import_is_killed_without_the_baseline(app, promises, missing):
    result = app.call(promises, "", LATE, baseline=False)
    assert result.killed, result
    assert result.log[0].startswith(f"threadbox: {missing} promise: denied")


def test_a_cache_prefix(app, tmp_path):
    setup = f"import sys; sys.pycache_prefix = '{tmp_path}/cache'"
    assert_prints(app.call("", setup, LATE), "7")
    assert_prints(app.call("wpath", setup, LATE), "7")
    assert list((tmp_path / "cache").rglob("late.*.pyc"))
    assert_prints(app.call("", setup, LATE), "7")


def test_a_logged_traceback_and_a_warning_show_their_source(app):
    setup = "import logging, warnings; from package import late"
    body = """
        try:
            late.fail()
        except ZeroDivisionError:
            logging.exception("failed")
        warnings.warn("careful")  # the warner
    """
    result = app.call("", setup, body)
    assert_prints(result, "None")
    assert "# the culprit" in result.stderr
    assert "# the warner" in result.stderr
    assert app.call("", setup, body, baseline=False).killed


@pytest.mark.parametrize("path", [".env", "package/data.json", "/etc/passwd"])
def test_data_stays_a_violation(app, path):
    result = app.call("", "import package", f"return open({path!r}).read()")
    assert (result.killed, result.stdout) == (True, ""), result
    assert f"path={app.directory / path}" in result.log[0]


def test_writing_a_module_stays_a_violation(app):
    assert app.call("", "", "open('package/late.py', 'a')").killed


def test_an_application_in_a_directory_named_like_a_library(app):
    app.directory /= "site-packages"
    secret = app.write(".env", "SECRET=1")
    result = app.call("", "", f"open('{secret}')", cwd="/")
    assert result.killed, result
    assert f"path={secret}" in result.log[0]


def test_the_root_on_the_search_path_opens_nothing(app, tmp_path):
    stranger = app.write("../elsewhere/settings.py", "SECRET = 1")
    result = app.call("", "import sys; sys.path.append('')", f"open('{stranger}')", cwd="/")
    assert result.killed, result
    assert f"path={tmp_path}/elsewhere/settings.py" in result.log[0]


def test_entries_added_after_the_first_sandbox(app, tmp_path):
    app.write("../plugins/plugin.py", "VALUE = 1")
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as bundle:
        bundle.writestr("lib/zipped.py", "VALUE = 2")
    setup = """
        import sys
        threadbox.sandbox_function("")(int)()
        sys.path += ["../plugins", "../bundle.zip/lib", "../missing"]
    """
    assert_prints(app.call("", setup, "import plugin, zipped; return zipped.VALUE"), "2")


def test_a_package_that_is_not_on_the_search_path(app, tmp_path):
    init = app.write("../checkout/editable/__init__.py", "")
    app.write("../checkout/editable/late.py", "VALUE = 3")
    setup = f"""
        import importlib.util, sys
        threadbox.sandbox_function("")(int)()
        spec = importlib.util.spec_from_file_location("editable", "{init}")
        sys.modules["editable"] = importlib.util.module_from_spec(spec)
    """
    assert_prints(app.call("", setup, "from editable import late; return late.VALUE"), "3")


def test_package_metadata(app):
    app.write("own-1.5.dist-info/METADATA", "Name: own\nVersion: 1.5\n")
    body = "return version('own'), bool(version('flask'))"
    assert_prints(app.call("", "from importlib.metadata import version", body), "('1.5', True)")
