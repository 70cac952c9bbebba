# SPDX-License-Identifier: MIT
"""execute, hide and islands, as Landlock enforces them within a process."""

import shutil

import pytest

FILES = {
    "top/file": "",
    "top/open/file": "",
    "top/keys/key": "",
    "top/keys/code.py": "",
    "top/keys/public/key": "",
    "bin/script": "#!/bin/sh\n",
    "bin/notes": "",
    "other": "#!/bin/sh\n",
}


@pytest.fixture(autouse=True)
def files(user):
    user.make(FILES)


def test_hide_beats_a_promise_a_rule_and_the_baseline(user):
    source = """
        sys.path.append(os.path.abspath("top"))
        os.symlink("keys", "top/link")
        for promises, reads in ("rpath", []), ("", ["."]), ("", ["top/open"]):
            call = confined(promises, read=[*reads], hide=["top/keys"])
            paths = "top/open/file", "top/keys/key", "top/link/key", "top/keys/code.py"
            print(*[call(read, path) for path in paths], call(os.listdir, "top/keys"))
    """
    assert user.python(source) == ["ok", *["EACCES"] * 4] * 3


def test_the_nearest_rule_decides(user):
    source = """
        call = confined("", write=["top"], hide=["top/keys"], read=["top/keys/public"])
        print(call(read, "top/keys/public/key"), call(write, "top/keys/public/key"))
        print(call(read, "top/keys/key"), call(write, "top/file"), call(write, "top/open/new"))
    """
    assert user.python(source) == ["ok", "EACCES", "EACCES", "ok", "ok"]


def test_a_guard_cannot_be_changed_moved_or_linked(user):
    source = """
        for guard in {"hide": ["top/keys/key"]}, {"read": ["top/keys/key"]}:
            call = confined("", write=["."], **guard)
            print(call(write, "top/keys/key"), call(os.truncate, "top/keys/key", 0))
            print(call(os.remove, "top/keys/key"), call(os.rename, "top/keys", "top/open/keys"))
            print(call(os.rename, "top", "moved"), call(os.link, "top/keys/key", "top/open/key"))
            print(call(os.chmod, "top/keys/key", 0o600))
            assert call(os.listdir, "top/keys") == call(write, "top/keys/code.py") == "ok"
    """
    assert "ok" not in user.python(source)


def test_wpath_does_not_reach_what_is_hidden(user):
    source = """
        call = confined("rpath wpath", hide=["top/keys"])
        print(call(write, "top/keys/key"), call(os.truncate, "top/keys/key", 0))
        print(call(os.chmod, "top/keys/key", 0o600), call(os.utime, "top/keys/key"))
        assert call(os.chmod, "top/file", 0o600) == "ok"
        call = confined("wpath", hide=["top/keys"])
        print(call(open, "top/keys/key", "w+"), call(open, "top/keys/new", "w+"))
    """
    assert "ok" not in user.python(source)


def test_tmp_does_not_reach_what_is_hidden(user):
    source = """
        call = confined("", tmp=os.path.abspath("top/keys"), hide=["top"])
        print(call(write, "top/keys/new"), call(os.mkdir, "top/keys/directory"))
    """
    assert "ok" not in user.python(source)


def test_a_directory_above_a_guard_has_the_entries_of_each_call(user):
    source = """
        call = confined("rpath", hide=["top/keys"])
        print(call(read, "top/file"), call(os.listdir, "top"))
        write("top/later")
        print(call(read, "top/later"))
    """
    assert user.python(source) == ["ok", "EACCES", "ok"]


@pytest.mark.parametrize("abi", [4, 9])
def test_a_hidden_socket_is_out_of_reach(user, abi):
    source = """
        servers = [socket.socket(socket.AF_UNIX) for _ in range(2)]
        paths = "top/keys/socket", "top/open/socket"
        for server, path in zip(servers, paths):
            server.bind(path)
            server.listen()
        call = confined("unix", hide=["top/keys"])
        print(*[call(socket.socket(socket.AF_UNIX).connect, path) == "ok" for path in paths])
    """
    assert user.with_abi(abi).python(source) == ["False", "True"]


def test_an_outer_supervisor_does_not_connect_to_a_hidden_socket(user):
    source = """
        def nested():
            try:
                threadbox.permissions("unix rpath", hide=["top/keys"])
            except threadbox.UnavailableError as error:
                print("hide beside unix" in str(error))

        threadbox.sandbox_function("unix rpath", connect=["127.0.0.1:9"])(nested)()
    """
    assert user.python(source) == ["True"]


def test_a_bind_mount_that_is_made_later_is_hidden_too(user):
    source = """
        call = confined("rpath", hide=["top/keys"])
        os.mkdir("bin/second name")
        call(int)
        subprocess.check_call(["mount", "--bind", "top", "bin/second name"])
        print(call(read, "bin/second name/keys/key"), call(read, "bin/second name/file"))
    """
    assert user.in_namespace().python(source) == ["EACCES", "ok"]


def test_what_cannot_be_enforced_is_an_error(user):
    source = """
        def why(function):
            try:
                function()
            except threadbox.ThreadboxError as error:
                return str(error)

        def nested():
            threadbox.permissions("rpath", hide=["top/keys"])
            threadbox.permissions("rpath", hide=["top/open"])

        print("drop one" in why(lambda: confined("", read=["top"], hide=["top"])(int)))
        print("without listing /" in why(threadbox.sandbox_function("rpath")(nested)))
    """
    assert user.python(source) == ["True", "True"]


def test_execute_allows_its_programs_with_their_interpreters(user):
    shutil.copy("/bin/true", user.home / "bin/binary")
    source = """
        programs = "bin/script", "bin/binary", "./other", "/bin/true"
        for promises in "proc", "proc rpath":
            for rule in "bin", "bin/binary", "/bin/true":
                call = confined(promises, execute=[rule])
                print(",".join(call(subprocess.check_call, [name]) for name in programs))
        print(confined("proc", execute=["bin"])(read, "bin/notes"))
    """
    verdicts = ["ok,ok,EACCES,EACCES", "EACCES,ok,EACCES,EACCES", "EACCES,EACCES,EACCES,ok"]
    assert user.python(source) == [*verdicts, *verdicts, "EACCES"]


def test_an_interpreter_is_a_program_that_is_not_hidden(user):
    user.make({"bin/thief": f"#!{user.home}/top/file\n"})
    source = """
        print(confined("proc", execute=["bin"])(read, "top/file"))
        print(confined("proc", execute=["bin"], hide=["/bin/sh"])(subprocess.call, ["bin/script"]))
    """
    assert user.python(source) == ["EACCES", "EACCES"]


def test_execute_leaves_no_file_in_memory_to_run(user):
    source = """
        for rules in {"execute": ["bin"]}, {}:
            print(confined("proc", **rules)(os.memfd_create, "program"))
    """
    assert user.python(source) == ["ENOSYS", "ok"]


def test_a_datagram_pair_needs_no_promise_where_landlock_limits_it(user):
    source = 'print(confined("")(socket.socketpair, socket.AF_UNIX, socket.SOCK_DGRAM))'
    assert user.python(source) + user.with_abi(4).python(source) == ["ok", "EPERM"]


def test_execute_does_not_bind_the_command_of_a_run(user):
    result = user.shell("-p proc,rpath --execute /bin/echo", "/bin/echo ran; /bin/true")
    assert (result.returncode, result.stdout) == (126, "ran\n")


def test_an_open_socket_cannot_be_turned_to_a_new_address(user):
    source = """
        def server(family, kind, address):
            listener = socket.socket(family, kind)
            listener.bind(address)
            return listener

        for family, address in (2, ("127.0.0.1", 0)), (1, "socket"), (1, f"\\0{os.getcwd()}"):
            with server(family, socket.SOCK_DGRAM, address) as listener:
                send = socket.socket(family, socket.SOCK_DGRAM).sendmsg
                message = [b"x"], [], 0, listener.getsockname()
                for promise in "net", "unix":
                    print(confined(promise)(send, *message) == "ok")
    """
    assert user.python(source) == ["True", "False", "False", "True", "False", "True"]
