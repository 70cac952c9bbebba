# SPDX-License-Identifier: MIT
import os
import pty
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from support import ROOT

BOOT = ROOT / "scripts/qemu-boot.sh"


@pytest.fixture(scope="module", autouse=True)
def built():
    """Builds first, so that no test sees build progress."""
    subprocess.run([BOOT, "--", "true"], stdin=subprocess.DEVNULL, check=True)


def boot(*arguments, stdin=b"", cwd=ROOT, **variables):
    return subprocess.run(
        [BOOT, *arguments],
        input=stdin,
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        check=False,
    )


def shell(script, *options, **settings):
    done = boot(*options, "--", "sh", "-ec", script, **settings)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode().splitlines()


def test_arguments_arrive_intact():
    arguments = [b"", b"a b", b"'\"\\$(x)*,", b"line\nbreak\n", b"\xff\x01", b"--", b"x" * 50_000]
    done = boot("--", "printf", r"%s\0", *arguments)
    assert done.stdout.split(b"\0")[:-1] == arguments


def test_streams_are_exact_and_apart():
    data = random.Random(0).randbytes(3_000_000)
    done = boot("--", "sh", "-c", r"cat; printf 'a\r\n\0' >/dev/stderr; exit 7", stdin=data)
    assert (done.returncode, done.stderr) == (7, b"a\r\n\0")
    assert done.stdout == data


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["sh", "-c", "kill -KILL $$"], 128 + signal.SIGKILL),
        (["no-such-command"], 127),
        (["sh", "-c", "sleep 9999 & cat"], 0),
    ],
)
def test_exit_status(command, status):
    assert boot("--", *command).returncode == status


def test_the_guest_stops_when_its_reader_does():
    with subprocess.Popen(
        [BOOT, "--", "yes"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as guest:
        assert guest.stdout.readline() == b"y\n"
        guest.stdout.close()
        assert guest.wait(timeout=300) == 128 + signal.SIGPIPE


def test_no_command_gives_a_shell_on_the_terminal():
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(BOOT, [BOOT])
    screen, typed = b"", False
    with suppress(OSError):
        while chunk := os.read(terminal, 4096):
            screen += chunk
            if b"# " in screen and not typed:
                typed = os.write(terminal, b"tty; exit 5\n")
    os.close(terminal)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 5
    assert b"/dev/hvc0" in screen
    assert b"no job control" not in screen


def test_user_reaches_a_private_directory_and_writes_are_thrown_away(tmp_path):
    cwd = tmp_path / "a, b"
    cwd.mkdir(mode=0o700)
    (cwd / "file").write_text("from the host\n")
    uid, *lines = shell(
        f"""id -u; pwd; cat file; touch "$HOME/x" /tmp/{tmp_path.name}.written
        dmesg >/dev/null 2>&1 || echo restricted; echo "${{SECRET_TOKEN:-unset}}" """,
        "--user",
        cwd=cwd,
        SECRET_TOKEN="set",
    )
    assert uid != "0"
    assert lines == [str(cwd), "from the host", "restricted", "unset"]
    assert not os.path.exists(f"/tmp/{tmp_path.name}.written")
    assert cwd.stat().st_mode & 0o777 == 0o700


def test_the_system_is_complete():
    lines = shell(
        """nproc; ls /sys/class/net; cat /sys/class/net/lo/flags /proc/cmdline
        unshare --user true; dmesg | grep -c 'Linux version'; cut -d' ' -f3 /proc/mounts""",
        "--append",
        "some.option=1",
    )
    assert lines[:3] == ["2", "lo", "0x9"]
    assert lines[3].endswith(" some.option=1")
    assert {"securityfs", "cgroup2", "devpts", "mqueue", "tmpfs"} <= set(lines[5:])


def test_the_library_and_the_binding_are_at_hand():
    lines = shell(
        """cd "$HOME"
        PYTHONPATH=/nowhere python3 -I -c 'import threadbox; print(threadbox.backend())'
        printf '#include <threadbox.h>
            int main(void) { return threadbox_permissions("", "c", false); }' >main.c
        cc main.c $(pkg-config --cflags --libs threadbox); env -i ./a.out; echo linked""",
        "--user",
    )
    assert lines == ["lsm", "linked"]


def test_python_compiles_nothing_in_the_guest():
    done = boot("--", "python3", "-v", "-c", "import flask, pytest, threadbox, yaml")
    assert done.returncode == 0
    loads = [line for line in done.stderr.splitlines() if line.startswith(b"# code object from")]
    assert loads
    assert [line for line in loads if not line.endswith(b".pyc'")] == []


def test_icount_has_one_processor():
    assert shell("nproc", "--icount") == ["1"]


def test_concurrent_guests_do_not_mix():
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(lambda word: shell(f"echo {word} >>/tmp/word; cat /tmp/word"), "ab")
    assert list(outputs) == [["a"], ["b"]]


def test_a_kernel_warning_fails_and_shows_the_console():
    done = boot("--", "sh", "-c", "echo '<4>WARNING: CPU: 0 planted' >/dev/kmsg")
    assert done.returncode == 125
    assert b"WARNING: CPU: 0 planted" in done.stderr


def test_a_panic_fails_and_shows_the_console():
    done = boot("--append", "rdinit=/missing", "--", "true")
    assert done.returncode == 125
    assert b"Kernel panic" in done.stderr


def test_a_hang_fails():
    done = boot("--", "sleep", "9999", THREADBOX_TIMEOUT="2")
    assert done.returncode == 125
    assert b"still running after 2 seconds" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["--usr"], {}, b"unknown option --usr"),
        (["--append"], {}, b"--append needs"),
        ([], {"THREADBOX_TIMEOUT": "soon"}, b"THREADBOX_TIMEOUT=soon"),
        ([], {"KERNEL_SRC": "/usr", "THREADBOX_NO_BUILD": ""}, b"not a Linux source tree"),
    ],
)
def test_bad_input_is_named(arguments, variables, message):
    done = boot(*arguments, **variables)
    assert done.returncode == 125
    assert message in done.stderr
