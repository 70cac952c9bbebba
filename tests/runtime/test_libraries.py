# SPDX-License-Identifier: MIT
"""What libc and Python's libraries do unasked, under the promises that one would guess."""

import mimetypes
import os
from typing import NamedTuple

import pytest

from threadbox import _baseline


class Case(NamedTuple):
    promises: str
    setup: str
    body: str
    result: str
    # What the kernel logs without the baseline; None if the promises alone suffice.
    cause: str | None


CASES = {
    "freeing small blocks": Case(
        "",
        "",
        "return len([bytes(2000) for _ in range(5000)])",
        "5000",
        "overcommit_memory",
    ),
    "cpu count": Case(
        "", "import os", "return os.cpu_count()", str(os.cpu_count()), "/sys/devices/system/cpu"
    ),
    "zipfile": Case(
        "",
        """
        import io, zipfile
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            archive.writestr("name", "text")
        """,
        "return zipfile.ZipFile(data).read('name')",
        "b'text'",
        "encodings",
    ),
    "strptime": Case(
        "", "import time", "return time.strptime('2001', '%Y').tm_year", "2001", "_strptime"
    ),
    "codec in an extension": Case(
        "", "", "return '\\u3042'.encode('shift_jis').hex()", "82a0", "encodings"
    ),
    "pillow": Case(
        "wpath",
        "import os; from PIL import Image",
        "Image.new('RGB', (3, 2)).save('out.png'); return os.path.getsize('out.png') > 0",
        "True",
        "PIL",
    ),
    "system font": Case(
        "",
        "from PIL import ImageFont",
        "return ImageFont.truetype('DejaVuSerif.ttf').getname()[0]",
        "DejaVu Serif",
        "share/fonts",
    ),
    "mimetypes": Case(
        "", "import mimetypes", "return mimetypes.guess_type('a.png')[0]", "image/png", "mime.types"
    ),
    "zoneinfo": Case(
        "",
        "import datetime, zoneinfo",
        "return zoneinfo.ZoneInfo('Asia/Tokyo').utcoffset(datetime.datetime(2020, 1, 1))",
        "9:00:00",
        "zoneinfo",
    ),
    "local time": Case(
        "",
        "import os, time",
        "os.environ['TZ'] = 'Asia/Tokyo'; time.tzset(); return time.localtime(0).tm_hour",
        "9",
        "zoneinfo",
    ),
    "tar": Case(
        "rpath wpath",
        """
        import tarfile
        member = tarfile.TarInfo("member")
        member.uname = member.gname = "daemon"
        with tarfile.open("in.tar", "w") as archive:
            archive.addfile(member)
        """,
        """
        import os
        tarfile.open("in.tar").extractall("out")
        return os.stat("out/member").st_uid
        """,
        "1",
        "nscd",
    ),
    "temporary files": Case(
        "wpath",
        "import tempfile",
        """
        with tempfile.TemporaryFile() as unnamed, tempfile.NamedTemporaryFile() as named:
            for file in unnamed, named:
                file.write(b"text")
                file.seek(0)
            return unnamed.read() + named.read()
        """,
        "b'texttext'",
        None,
    ),
    "large upload": Case(
        "wpath",
        """
        import io
        from werkzeug.formparser import parse_form_data
        body = b'--x\\r\\nContent-Disposition: form-data; name="f"; filename="f"\\r\\n\\r\\n'
        body += bytes(600_000) + b"\\r\\n--x--\\r\\n"
        request = {
            "wsgi.input": io.BytesIO(body),
            "CONTENT_LENGTH": str(len(body)),
            "CONTENT_TYPE": "multipart/form-data; boundary=x",
        }
        """,
        "return len(parse_form_data(request)[2]['f'].read())",
        "600000",
        None,
    ),
    "temporary directory": Case(
        "wpath",
        "import os, tempfile",
        """
        with tempfile.TemporaryDirectory() as directory:
            os.mkdir(f"{directory}/inner")
            open(f"{directory}/inner/file", "w").close()
        return os.path.exists(directory)
        """,
        "False",
        "path=/tmp/",
    ),
    "asyncio": Case("", "import asyncio", "return asyncio.run(asyncio.sleep(0, 7))", "7", None),
    "devnull": Case(
        "proc",
        "import subprocess",
        "return subprocess.run(['true'], stdout=subprocess.DEVNULL).returncode",
        "0",
        None,
    ),
    "uuid1": Case("", "import uuid", "return uuid.uuid1().version", "1", "uuid"),
}


@pytest.mark.parametrize("name", CASES)
def test_it_works_and_logs_nothing(app, name):
    case = CASES[name]
    result = app.call(case.promises, case.setup, case.body)
    assert (result.stdout, result.log) == (case.result + "\n", []), result


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.cause])
def test_it_is_killed_without_the_baseline(app, name):
    case = CASES[name]
    result = app.call(case.promises, case.setup, case.body, baseline=False)
    assert result.killed, result
    assert case.cause in result.log[0]


def test_the_cpu_quota_of_a_container_can_be_read(app):
    result = app.run("""
        import ctypes, os, subprocess
        from pathlib import Path

        CLONE_NEWNS = 0x20000
        assert ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0
        script = "mount --make-rprivate / && mount -t tmpfs none /sys/fs/cgroup"
        subprocess.run(script, shell=True, check=True)
        os.chdir("/sys/fs/cgroup")
        os.mkdir("cpu,cpuacct")
        os.symlink("cpu,cpuacct", "cpu")
        quotas = ["cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]
        for name in [*quotas, "memory.max"]:
            Path(name).write_text("1")

        import threadbox

        threadbox.permissions("", on_violation="deny")
        print(*(Path(name).read_text() for name in quotas))
        try:
            Path("memory.max").read_text()
        except PermissionError:
            print("refused")
    """)
    assert result.stdout.split() == ["1", "1", "1", "refused"], result


def test_the_baseline_knows_where_mimetypes_looks():
    ours = {f"{directory}/mime.types" for directory in _baseline.MIME_DIRECTORIES}
    assert ours == set(mimetypes.knownfiles)


@pytest.mark.parametrize("baseline", [True, False])
def test_a_daemon_thread_at_exit(app, baseline):
    result = app.run(f"""
        import os, threading, time, threadbox
        confined = threading.Event()
        def daemon():
            threadbox.permissions("", baseline={baseline})
            confined.set()
            while True:
                time.sleep(0.001)
        class OutliveTheDaemon:
            def __del__(self, listdir=os.listdir, sleep=time.sleep):
                while len(listdir("/proc/self/task")) > 1:
                    sleep(0.001)
                print("outlived")
        time.kept_until_exit = OutliveTheDaemon()
        threading.Thread(target=daemon, daemon=True).start()
        confined.wait()
    """)
    if baseline:
        assert (result.status, result.stdout, result.log) == (0, "outlived\n", []), result
    else:
        assert result.killed, result
        assert "ld.so.cache" in result.log[0]


GARBAGE = """
    import gc, os, socket, tempfile
    gc.disable()
    cycle = [tempfile.NamedTemporaryFile(), tempfile.TemporaryDirectory(), socket.socket()]
    cycle.append(cycle)
    file, directory, descriptor = cycle[0].name, cycle[1].name, cycle[2].fileno()
    open(f"{directory}/file", "w").close()
    del cycle
"""


def test_another_threads_garbage_is_closed_and_its_files_leak(app):
    body = """
        gc.collect()
        return [os.path.exists(path) for path in (file, directory, f"/proc/self/fd/{descriptor}")]
    """
    result = app.call("", GARBAGE, body)
    assert (result.stdout, result.log) == ("[True, True, False]\n", []), result
    assert "RecursionError" not in result.stderr
    assert app.call("", GARBAGE, body, baseline=False).killed


def test_removing_a_temporary_file_after_a_collection_is_a_violation(app):
    result = app.call("", GARBAGE, "gc.collect(); print('collected'); os.unlink(file)")
    assert (result.killed, result.stdout) == (True, "collected\n"), result


DATABASE = """
    import os, sqlite3
    os.mkdir("data")
    with sqlite3.connect("data/db") as db:
        db.execute("create table t as select 7")
"""


def test_sqlite_under_rpath_is_a_loud_violation(app):
    result = app.call("rpath", DATABASE, "sqlite3.connect('data/db').execute('select * from t')")
    assert result.killed, result
    assert result.log[0].startswith("threadbox: wpath promise: denied")


def test_sqlite_opened_read_only_needs_only_rpath(app):
    body = """
        db = sqlite3.connect("file:data/db?mode=ro", uri=True)
        return db.execute("select * from t").fetchall()
    """
    result = app.call("rpath", DATABASE, body)
    assert (result.stdout, result.log) == ("[(7,)]\n", []), result


def test_sqlite_under_a_write_rule(app):
    body = """
        with sqlite3.connect("data/db") as db:
            db.execute("insert into t values (8)")
        return db.execute("select * from t").fetchall()
    """
    result = app.call("", DATABASE, body, write="data")
    assert (result.stdout, result.log) == ("[(7,), (8,)]\n", []), result
