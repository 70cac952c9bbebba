# SPDX-License-Identifier: MIT
"""on_event, and tbctl's --events and --answers."""

import json
import textwrap

import pytest

SETUP = """
import signal, time
events = []
home = os.getcwd()
os.mkdir("out")

def watch(script, on_event=events.append, promises="rpath proc", **options):
    options = {"transaction": "out", "capture_output": True, "text": True, **options}
    return threadbox.run(["sh", "-c", script], promises, on_event=on_event, **options)

def watch_python(source, on_event, promises="rpath proc net unix", **options):
    prelude = '''
import errno, os, socket
def attempt(function, *arguments):
    try:
        function(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "ok"
'''
    argv = [sys.executable, "-ISc", prelude + source]
    return threadbox.run(argv, promises, on_event=on_event, on_violation="deny", **options)

def show_files():
    for event in events:
        if event.target.startswith(home + "/"):
            print(f"{event.operation}:{os.path.relpath(event.target)}")

def show_end(done):
    print(done.stats.outcome, done.stats.transaction, *os.listdir("out"))
"""


@pytest.fixture
def python(user):
    return lambda source: user.python(SETUP + textwrap.dedent(source))


def test_file_events_come_in_order_under_their_real_names(user, python):
    user.make({"a": "", "b": "", "sub/c": ""})
    (user.home / "link").symlink_to("b")
    *before, one_name, other_name, removal = python("""
        watch("cat a link missing; cd sub; cat ../sub/c; cd ..; ls sub; : >out/x; : <>out/x;"
              "mkdir out/d; mv out/x out/d/y; rm out/d/y", check=True)
        show_files()
    """)
    assert before == [
        "read:a", "read:b", "read:sub/c", "read:sub", "write:out/x", "write:out/x", "read:out/x",
        "write:out/d",
    ]  # fmt: skip
    assert {one_name, other_name} == {"write:out/x", "write:out/d/y"}
    assert removal == "write:out/d/y"


@pytest.mark.parametrize(
    "here", ["//proc/self/cwd", "/proc/./thread-self/cwd", "/dev/./fd/7", "../me"]
)
def test_a_path_through_proc_means_the_commands_own_file(user, python, here):
    user.make({"sub/a": "", "a": ""})
    (user.home / "me").symlink_to("/proc/self/cwd")
    assert python(f"""
        watch("cd sub; exec 7<.; cat {here}/a; cd ../out; exec 7<.; : >{here}/x", check=True)
        show_files()
        refuse = lambda event: event.operation != "exec"
        print(watch("cd /usr/bin; //proc/self/cwd/true; echo $?", refuse).stdout)
    """) == ["read:sub", "read:sub/a", "read:out", "write:out/x", "126"]


def test_a_file_that_is_made_through_a_dangling_link_is_an_event(python):
    assert python("""
        os.symlink("out/x", "second")
        os.symlink("second", "first")
        show_end(watch(": >first"))
        show_files()
    """) == ["exit", "committed", "x", "write:out/x"]


def test_a_file_too_deep_to_name_is_not_made_unreported(python):
    assert python("""
        done = watch_python('''
        for name in ["out"] + ["d" * 250] * 18:
            os.makedirs(name, exist_ok=True)
            os.chdir(name)
        open("x", "w")
        ''', events.append, transaction="out", capture_output=True, text=True)
        said = "".join([done.stderr, *done.notes])
        print("too long" in said, done.stats.transaction, *os.listdir("out"))
    """) == ["True", "discarded"]


def test_calls_that_cannot_succeed_fail_as_they_would_unwatched(user, python):
    user.make({"file": ""})
    assert python("""
        os.symlink("loop", "loop")
        os.symlink("file", "link")
        watch_python('''
        for path in "/", ".", "out/", "link/x", "none/x", "x" * 300:
            print(attempt(os.mkdir, path))
        print(*(attempt(open, path) for path in ["loop", "link/", "", "link"]))
        ''', events.append, "rpath wpath", check=True)
    """) == [
        "EEXIST", "EEXIST", "EEXIST", "ENOTDIR", "ENOENT", "ENAMETOOLONG",
        "ELOOP", "ENOTDIR", "ENOENT", "ok",
    ]  # fmt: skip


def test_an_open_question_holds_up_no_other_process(python):
    assert python("""
        def wait_for_parent(event):
            if event.operation == "exec":
                write("asked")
                while not os.path.exists("made"):
                    time.sleep(0.02)

        watch_python('''
        if not os.fork():
            os.execv("/bin/true", ["true"])
        while not os.path.exists("asked"):
            pass
        os.mkdir("made")
        print(os.wait()[1])
        ''', wait_for_parent, "rpath wpath proc", timeout=60)
    """) == ["0"]


def test_what_the_policy_refuses_is_no_event(user, python):
    user.make({"a": "", "b": ""})
    assert python("""
        watch("cat a b; : >c", promises="proc", read="a", on_violation="deny")
        show_files()
    """) == ["read:a"]


def test_an_exec_names_its_program_and_arguments(python):
    python("""
        odd = os.fsdecode(b'x\\n\\377"')
        script = f"cd /usr/bin; ./true 'a b' '' '{odd}' & echo $!; wait"
        done = watch(script)
        [event] = [event for event in events if event.operation == "exec"]
        assert event.target == "/usr/bin/true", event
        assert event.argv == ["./true", "a b", "", odd], event
        assert event.pid == int(done.stdout), event
    """)


def test_long_arguments_are_cut_and_the_program_runs(python):
    assert python("""
        done = watch("/bin/echo $(seq 100000) | wc -w", promises="rpath proc")
        [argv] = [event.argv for event in events if event.target.endswith("/echo") and event.argv]
        print(done.stdout, *argv[:3], len("_".join(argv)) in (16383, 16384))
    """) == ["100000", "/bin/echo", "1", "2", "True"]


def test_no_more_than_three_programs(python):
    assert python("""
        def count(event):
            if event.operation == "exec":
                events.append(event)
                return len(events) <= 3

        done = watch("for i in 1 2 3 4 5; do /bin/echo $i; done; : >out/x", count)
        print(done.stdout, done.stderr.count("not permitted"), done.stats.violations)
        show_end(done)
    """) == ["1", "2", "3", "2", "0", "exit", "committed", "x"]


def test_an_exec_waits_for_the_answer(python):
    assert python("""
        def dawdle(event):
            if event.operation == "exec":
                time.sleep(0.3)
                print(os.path.exists("out/x"))

        watch("/bin/mkdir out/x", dawdle, transaction=None, write="out", check=True)
        print(os.path.exists("out/x"))
    """) == ["False", "True"]


@pytest.mark.parametrize(("answer", "result"), [(True, "ok"), (False, "EPERM")])
def test_connect_and_bind_obey_the_answer(python, answer, result):
    assert (
        python(f"""
        server = socket.create_server(("127.0.0.1", 0))
        local = socket.create_server("server", family=socket.AF_UNIX)
        address = server.getsockname()

        def judge(event):
            if event.operation in ("connect", "bind"):
                events.append((event.operation, event.target))
                return {answer}

        watch_python(f'''
        udp = socket.socket(type=socket.SOCK_DGRAM)
        print(attempt(socket.socket().connect, {{address}}))
        print(attempt(udp.sendto, b"x", {{address}}))
        print(attempt(socket.socket().bind, ("127.0.0.1", 0)))
        print(attempt(socket.socket().listen))
        print(attempt(socket.socket(socket.AF_UNIX).connect, "server"))
        ''', judge)
        there = "%s:%d" % address
        assert events == [
            ("connect", there), ("connect", there), ("bind", "127.0.0.1:0"), ("bind", "0.0.0.0:0"),
            ("connect", f"unix:{{home}}/server"),
        ], events
    """)
        == [result] * 5
    )


def test_drop_net_ends_new_and_open_connections_in_every_process(python):
    assert python("""
        server = socket.create_server(("127.0.0.1", 0))
        address = server.getsockname()
        watch_python(f'''
        early, late = socket.create_connection({address}), socket.socket()
        udp = socket.socket(type=socket.SOCK_DGRAM)
        udp.connect({address})
        print(attempt(early.send, b"before"))
        os.system("/bin/true")
        print(attempt(early.send, b"after") != "ok", attempt(udp.send, b"after") != "ok")
        print(attempt(late.connect, {address}), attempt(late.bind, ("127.0.0.1", 0)))
        ''', lambda event: event.drop("net") if event.operation == "exec" else None)
        print(server.accept()[0].makefile().read())
    """) == ["ok", "True", "True", "EPERM", "EPERM", "before"]


def test_drop_net_stops_datagrams_from_arriving(python):
    assert python("""
        def drop_then_send(event):
            if event.operation == "exec" and event.argv[0] == "/bin/true":
                event.drop("net")
            elif event.operation == "exec" and event.argv[0] == "/bin/false":
                event.drop("net")
                address = "127.0.0.1", int(event.argv[1])
                socket.socket(type=socket.SOCK_DGRAM).sendto(b"after", address)

        watch_python('''
        udp = socket.socket(type=socket.SOCK_DGRAM)
        udp.bind(("127.0.0.1", 0))
        port = udp.getsockname()[1]
        os.system(f"/bin/true; /bin/false {port}")
        attempt(udp.setsockopt, socket.SOL_SOCKET, SO_DETACH_FILTER := 27, 0)
        os.system(f"/bin/false {port}")
        data = bytearray(5)
        attempt(udp.recv_into, data, 5, socket.MSG_DONTWAIT)
        print(data == b"after")
        ''', drop_then_send, check=True)
    """) == ["False"]


def test_drop_net_takes_connect_rules_and_the_waiting_connect_too(python):
    assert python("""
        server = socket.create_server(("127.0.0.1", 0))
        address = server.getsockname()
        drop = lambda event: event.drop("net") if event.operation == "connect" else None
        source = f"print(attempt(socket.socket().connect, {address}))"
        watch_python(source, drop, "rpath", connect="%s:%d" % address)
    """) == ["EPERM"]


def test_other_promises_are_dropped_or_the_run_ends_and_says_why(python):
    backend, *result = python("""
        print(threadbox.backend())
        drop = lambda event: event.drop("wpath") if event.operation == "exec" else None
        try:
            show_end(watch(": >out/a; /bin/true; echo >out/b; :", drop, on_violation="deny"))
        except threadbox.UnavailableError as error:
            print("can drop only net" in str(error), *os.listdir("out"))
    """)
    assert result == (["True"] if backend == "compat" else ["exit", "committed", "a"])


def test_abort_on_the_last_event_undoes_a_run_that_has_ended(python):
    assert python("""
        def late(event):
            if event.target.endswith("/out/x"):
                time.sleep(0.5)
                event.abort()

        done = watch(": >out/x", late)
        show_end(done)
        print(done.returncode)
    """) == ["aborted", "discarded", "1"]


def test_abort_ends_every_process(python):
    assert python("""
        abort = lambda event: event.abort() if event.target.endswith("/out/x") else None
        show_end(watch("sleep 1000 & : >out/x; sleep 1000", abort))
    """) == ["aborted", "discarded"]


@pytest.mark.parametrize("script", [": >out/x", ": >out/x; sleep 1000"])
def test_a_callback_that_raises_undoes_the_run(python, script):
    assert python(f"""
        try:
            watch({script!r}, lambda event: event.target.endswith("/out/x") and 1 / 0 or None)
        except ZeroDivisionError:
            print("raised", *os.listdir("out"))
    """) == ["raised"]


@pytest.mark.parametrize("script", [": >out/x", ": >out/x; /bin/true"])
def test_a_callback_that_hangs_undoes_the_run_at_its_timeout(python, script):
    assert python(f"""
        hang = lambda event: time.sleep(1000) if event.target.endswith("/out/x") else None
        try:
            watch({script!r}, hang, timeout=2)
        except subprocess.TimeoutExpired as error:
            show_end(error)
    """) == ["timeout", "discarded"]


def test_a_signal_while_the_callback_is_awaited_commits_nothing(python):
    assert python("""
        def interrupt(event):
            if event.target.endswith("/out/x"):
                time.sleep(0.5)
                started.wait()
                process.terminate()
                time.sleep(1000)

        started = threading.Event()
        argv = ["sh", "-c", ": >out/x"]
        process = threadbox.Popen(argv, "rpath", transaction="out", on_event=interrupt)
        started.set()
        print(process.wait() != 0, *os.listdir("out"))
    """) == ["True"]


def test_a_hundred_thousand_files_lose_no_event(user):
    source = """
        for i in range(100_000):
            os.mknod(f"out/{i}")

        def note(event):
            if event.target.startswith(home + "/out/"):
                events.append(int(os.path.basename(event.target)))
                time.sleep(2 * (len(events) == 1))

        source = "for i in range(100_000): os.close(os.open(f'out/{i}', os.O_RDONLY))"
        watch_python(source, note, check=True)
        print(events == list(range(100_000)))
    """
    if not user.uid:
        source = source.replace("100_000", "1_000")
    assert user.python(SETUP + textwrap.dedent(source)) == ["True"]


def test_bad_input_is_refused_with_its_cure(python):
    python("""
        async def coroutine(event): ...

        for callback, kind, cure in [
            (3, threadbox.ArgumentError, "plain function"),
            (coroutine, threadbox.ArgumentError, "plain function"),
            (lambda event: coroutine(event), threadbox.ArgumentError, "plain function"),
            (lambda event: (yield False), threadbox.ArgumentError, "plain function"),
            (lambda event: event.drop("network"), threadbox.PolicyError, "net"),
        ]:
            try:
                watch(": >out/x", callback)
                assert False, callback
            except kind as error:
                assert cure in str(error) and not os.listdir("out"), error
        try:
            watch(": >out/x").discard()
            assert False
        except threadbox.ThreadboxError as error:
            assert "hold=True" in str(error)
    """)


def test_tbctl_writes_the_events_as_json_lines(user):
    user.make({"a\nb": ""})
    script = "tbctl run -p rpath,proc --events 3 sh -c '/usr/bin/cat a*; ls /dev/fd/' 3>events"
    result = user.run("sh", "-c", script)
    # The fourth descriptor is that of ls itself.
    assert result.stdout.split() == ["0", "1", "2", "3"], result.stderr
    events = [json.loads(line) for line in (user.home / "events").read_text().splitlines()]
    cat = next(event for event in events if event["operation"] == "exec")
    argv, pid = ["/usr/bin/cat", "a\nb"], cat["pid"]
    assert cat == {"operation": "exec", "target": argv[0], "argv": argv, "pid": pid}
    read = {"operation": "read", "target": f"{user.home}/a\nb", "argv": None, "pid": pid}
    assert read in events[events.index(cat) :]


@pytest.mark.parametrize(
    ("flags", "status", "cure"),
    [
        ("--events 9", 125, "open for writing"),
        ("--events x", 125, "descriptor"),
        ("--answers 3 3</dev/null", 125, "--events"),
        ("--events 3 --answers 0 3>/dev/null", 125, "3 or above"),
        ("--events 3 3>/dev/full", 1, "cannot be written"),
        ("--events 3 --answers 4 3>/dev/null 4</dev/null", 1, "was closed"),
        ("--events 3 --answers 4 3>/dev/null 4<nonsense", 1, "allow ID"),
    ],
)
def test_a_run_whose_events_go_unheard_changes_nothing(user, flags, status, cure):
    user.make({"out/old": "", "nonsense": "yes\n"})
    result = user.run("sh", "-c", f"tbctl run -p rpath --transaction out {flags} touch out/new")
    assert (result.returncode, cure in result.stderr) == (status, True), result.stderr
    assert not (user.home / "out/new").exists()
