# SPDX-License-Identifier: MIT
"""The supervisor's work on files: modes and times, temporary files, and replaced ones."""

import os
import time

import pytest

CHANGES = """
changes = [
    lambda path: os.chmod(path, 0o600),
    lambda path: os.chown(path, os.getuid(), os.getgid()),
    lambda path: os.utime(path, ns=(1, 2_000_000_003)),
    lambda path: os.setxattr(path, "user.note", b"text"),
    lambda path: os.removexattr(path, "user.note"),
]
"""


@pytest.fixture(autouse=True)
def files(user):
    user.make({"work/file": "", "work/island/file": "", "outside": "", "tmp/old/file": "secret"})
    (user.home / "work/link").symlink_to("../outside")


def test_metadata_changes_beneath_a_write_rule_and_nowhere_else(user):
    assert user.python(
        CHANGES
        + """
box = confined("", write=["work"], read=["work/island"])
held = os.open("outside", os.O_RDONLY)
for path in ("work/file", os.open("work/file", os.O_RDONLY), "outside", "work/link",
             "work/../outside", "work/island/file", held, f"/proc/self/fd/{held}"):
    print(*{box(change, path) for change in changes})
"""
    ) == ["ok", "ok", *["EPERM"] * 6]
    inside, outside = ((user.home / name).stat() for name in ("work/file", "outside"))
    assert (inside.st_mode & 0o777, inside.st_mtime_ns) == (0o600, 2_000_000_003)
    assert outside.st_mode & 0o777 == 0o644


def test_a_link_itself_can_be_changed(user):
    user.make({})
    result = user.shell("-p rpath,proc --write work", "touch -h -d @5 work/link")
    assert result.returncode == 0, result.stderr
    assert (user.home / "work/link").lstat().st_mtime == 5
    assert (user.home / "outside").stat().st_mtime != 5


def test_a_files_locks_survive_a_supervised_call(user):
    assert user.python("""
        import fcntl
        def lock_and_reopen():
            global first, second
            fcntl.lockf(first := open("tmp/new", "w"), fcntl.LOCK_EX)
            second = open("tmp/new")
        confined("", tmp=os.path.abspath("tmp"))(lock_and_reopen)
        file = open("work/file", "w")
        fcntl.lockf(file, fcntl.LOCK_EX)
        print(confined("", write=["work"])(os.fchmod, file.fileno(), 0o600))
        if not os.fork():
            for name in ("work/file", "tmp/new"):
                print(attempt(fcntl.lockf, open(name, "w"), fcntl.LOCK_EX | fcntl.LOCK_NB))
            os._exit(0)
        os.wait()
    """) == ["ok", "EAGAIN", "EAGAIN"]


def test_the_supervisor_has_no_more_rights_than_its_caller(user):
    """Root's supervisor could change any file. A user's meets the limit of a group it is not in."""
    if user.uid:
        script = "chgrp 1 work/file"
    else:
        user.home.chmod(0o755)
        script = "setpriv --reuid 65534 --regid 65534 --clear-groups chmod 777 work/file"
    result = user.shell("-p rpath,proc,id --write work", script + "; chmod 640 work/file")
    assert "Operation not permitted" in result.stderr
    assert "tbctl:" not in result.stderr
    assert (user.home / "work/file").stat().st_mode & 0o777 == 0o640


def test_tmp_covers_new_files_alone(user):
    time.sleep(0.02)
    assert user.python("""
        import shutil, tempfile
        tempfile.tempdir = os.path.abspath("tmp")
        def use():
            with tempfile.TemporaryFile() as file, tempfile.NamedTemporaryFile() as named:
                file.write(b"data")
                read(named.name)
            with tempfile.TemporaryDirectory() as top:
                Path(top, "a").write_text("kept")
                os.symlink("a", f"{top}/link")
                os.rename(f"{top}/a", f"{top}/b")
                shutil.copy2(f"{top}/b", f"{top}/c")
                os.replace(f"{top}/c", "work/kept")
        def through_link():
            os.symlink("old/file", "tmp/link")
            read("tmp/link")
        box = confined("", tmp=True, write=["work"])
        print(box(use), Path("work/kept").read_text(), *os.listdir("tmp"))
        print(box(read, "tmp/old/file"), box(write, "tmp/old/new"), box(os.listdir, "tmp"))
        print(box(os.rename, "tmp/old", "tmp/new"), box(os.unlink, "tmp/old/file"))
        print(box(os.link, "tmp/old/file", "tmp/new"), box(through_link))
    """) == ["ok", "kept", "old", *["EACCES"] * 7]


def test_wpath_opens_an_empty_file_for_both_but_reads_nothing_old(user):
    assert user.python("""
        box = confined("wpath")
        print(box(open, "new", "w+"), box(open, "work/file", "w+"), box(open, "outside", "r+"))
        print(box(open, "/proc/self/oom_score_adj", "w+"))
    """) == ["ok", "ok", "EACCES", "EACCES"]


def test_a_nested_sandbox_does_not_get_the_outer_ones_tmp(user):
    assert user.python("""
        def nested():
            write("tmp/outer")
            threadbox.permissions("")
            write("tmp/inner")
        print(confined("", tmp=os.path.abspath("tmp"))(nested), *sorted(os.listdir("tmp")))
    """) == ["EACCES", "old", "outer"]


@pytest.mark.parametrize(("readable", "outcome"), [("/proc", "ok"), ("work", "/proc:")])
def test_tmp_beneath_a_ceiling_works_or_names_what_it_lacks(user, readable, outcome):
    source = """
        threadbox.restrict_process("threading", read=[sys.argv[1]], write=["tmp"])
        try:
            print(confined("", tmp=os.path.abspath("tmp"))(write, "tmp/new"))
        except threadbox.UnavailableError as error:
            print(error)
    """
    assert outcome in user.python(source, readable)


def test_the_resolvers_files_can_be_replaced(user):
    user.make({"etc/hosts": "127.0.0.7 db.test\n", "etc/nsswitch.conf": "hosts: files\n"})
    assert user.in_namespace().python("""
        import shutil
        shutil.copy("/etc/ld.so.cache", "etc")
        subprocess.check_call(["mount", "--bind", "etc", "/etc"])
        entered, replaced = threading.Event(), threading.Event()
        def look():
            threadbox.permissions("net")
            entered.set()
            replaced.wait()
            print(socket.gethostbyname("db.test"), attempt(read, "/etc/other"))
        thread = threading.Thread(target=look)
        thread.start()
        entered.wait()
        Path("/etc/other").touch()
        Path("/etc/new").write_text("127.0.0.8 db.test\\n")
        os.rename("/etc/new", "/etc/hosts")
        replaced.set()
    """) == ["127.0.0.8", "EACCES"]


def test_a_process_that_outlives_the_run_stays_supervised(user):
    os.mkfifo(user.home / "work/go")
    os.mkfifo(user.home / "work/done")
    user.make({})
    later = "read x <work/go; chmod 600 work/file outside; echo >work/done"
    result = user.shell("-p rpath,proc --write work", f"({later}) >/dev/null 2>&1 &")
    assert result.returncode == 0, result.stderr
    (user.home / "work/go").write_text("\n")
    (user.home / "work/done").read_text()
    modes = [(user.home / name).stat().st_mode & 0o777 for name in ("work/file", "outside")]
    assert modes == [0o600, 0o644]
