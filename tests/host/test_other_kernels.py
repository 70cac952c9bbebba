# SPDX-License-Identifier: MIT
"""Boots with other lists of security modules, and other options."""

import subprocess

from support import ROOT


def run_with(modules, *command, options=""):
    boot = [ROOT / "scripts" / "qemu-boot.sh", "--append", f"lsm={modules} {options}", "--"]
    return subprocess.run(
        [*boot, *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )


def python_with(modules, source):
    return run_with(modules, "python3", "-uc", source)


def test_doctor_gives_the_cure_on_a_kernel_without_threadbox():
    result = run_with("yama", "tbctl", "doctor")
    assert result.returncode == 1
    assert "CONFIG_SECURITY_THREADBOX=y" in result.stdout
    assert "boot with lsm=capability,yama,threadbox" in result.stdout


def test_a_kernel_with_neither_threadbox_nor_landlock_fails_closed():
    result = python_with("yama", "import threadbox; threadbox.sandbox_function('')(print)('ran')")
    assert (result.returncode, result.stdout) == (1, "")
    assert "UnavailableError: this kernel does not run Threadbox" in result.stderr
    assert "the compat backend needs Landlock" in result.stderr
    assert "lsm=" in result.stderr


def test_block_copes_with_an_ipv6_address_when_ipv6_is_off():
    source = """if True:
        import ctypes, socket, struct, threadbox
        host = socket.inet_pton(socket.AF_INET6, "2001:db8::1")
        address = struct.pack("HHI16sI", socket.AF_INET6, 80, 0, host, 0)
        connect = ctypes.CDLL(None, use_errno=True).connect
        with socket.socket() as sock, threadbox.scope("net", block="private", on_violation="deny"):
            print(connect(sock.fileno(), address, len(address)), ctypes.get_errno())
        """
    result = run_with("threadbox", "python3", "-c", source, options="ipv6.disable=1")
    assert (result.returncode, result.stdout) == (0, "-1 1\n")


def test_it_stacks_with_apparmor():
    result = python_with(
        "landlock,yama,apparmor,threadbox",
        """if True:
        import threadbox
        print(open("/sys/kernel/security/lsm").read())
        threadbox.permissions("rpath")
        print(open("/proc/self/attr/apparmor/current").read())
        open("/tmp/file", "w")
        """,
    )
    assert result.stdout.split() == ["capability,landlock,yama,apparmor,threadbox", "unconfined"]
    assert result.returncode == 137
