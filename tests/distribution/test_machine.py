# SPDX-License-Identifier: MIT
"""The packages work as the manual says, beside systemd, journald, AppArmor and auditd."""

import os
import signal
from pathlib import Path

import pytest

from support.debian import attempt, audited_violations, eventually, output

PYTHON = "/srv/orders/bin/python3"
JOB = """
import sys, threadbox

@threadbox.sandbox_function("", sys.argv[1])
def load():
    return open("/etc/debian_version").read()

load()
"""
C_PROGRAM = """
#include <stdio.h>
#include <threadbox.h>

int main(int argc, char **argv)
{
    if (threadbox_permissions(argv[1], NULL, false) < 0)
        return puts(threadbox_error());
    return !fopen("/etc/debian_version", "r");
}
"""
PROFILE = """
profile no-version {
    file,
    audit deny /etc/debian_version r,
}
"""


def test_the_machine_is_a_whole_debian():
    state = attempt("systemctl is-system-running --wait").stdout
    assert state == "running\n", output("systemctl --failed")
    for service in ("apparmor", "auditd", "systemd-journald"):
        assert output("systemctl is-active", service) == "active\n"
    assert output("findmnt --noheadings --output FSTYPE /") == "ext4\n"
    assert output("dpkg-query -Wf ${Status}", f"linux-image-{os.uname().release}").endswith(
        "ok installed"
    )


def test_the_module_runs_beside_debians_own():
    running = Path("/sys/kernel/security/lsm").read_text().split(",")
    usual = {"lockdown", "landlock", "yama", "apparmor", "tomoyo", "bpf", "ipe", "ima", "evm"}
    assert {*usual, "threadbox"} <= set(running)


def test_the_kernels_modules_are_signed():
    assert "virtio_blk" in Path("/proc/modules").read_text()
    unsigned_module = 1 << 13
    assert not int(Path("/proc/sys/kernel/tainted").read_text()) & unsigned_module


@pytest.mark.parametrize("tbctl", ["/usr/bin/tbctl", "/srv/orders/bin/tbctl"])
def test_doctor_finds_the_module(tbctl):
    report = output(tbctl, "doctor")
    assert f"Linux {os.uname().release} runs Threadbox" in report
    assert "Sandboxes work here" in report


def test_a_c_program_builds_against_the_package(tmp_path):
    (tmp_path / "program.c").write_text(C_PROGRAM)
    output("sh -c 'cc program.c $(pkg-config --cflags --libs threadbox)'", cwd=tmp_path)
    assert attempt("./a.out rpath", cwd=tmp_path).returncode == 0
    assert attempt("./a.out net", cwd=tmp_path).returncode == -signal.SIGKILL


def test_a_kill_is_explained_by_tbctl_and_kept_by_journald():
    assert attempt(PYTHON, "-c", JOB, "explained").returncode == -signal.SIGKILL
    eventually(lambda: output("sudo tbctl log"), 'denied "explained"', "read=/etc/debian_version")
    eventually(lambda: output("sudo journalctl --dmesg"), "threadbox: rpath promise", "explained")


def test_a_kill_reaches_auditd():
    assert attempt(PYTHON, "-c", JOB, "audited").returncode == -signal.SIGKILL
    record = eventually(audited_violations, 'name="audited"', "mode=kill promise=rpath")
    assert f" uid={os.getuid()} " in record
    assert 'path="/etc/debian_version" res=0' in record


def test_the_log_tells_a_user_that_it_needs_root():
    assert Path("/proc/sys/kernel/dmesg_restrict").read_text() == "1\n"
    done = attempt("tbctl log")
    assert done.returncode != 0
    assert "dmesg_restrict" in done.stderr


@pytest.mark.parametrize("reader", ["dmesg", "journalctl --dmesg"])
def test_promises_are_learned_from_a_saved_log(reader):
    assert attempt(PYTHON, "-c", JOB, "saved").returncode == -signal.SIGKILL
    eventually(lambda: output(f"sudo {reader}"), "threadbox: rpath promise", "saved")
    report = output("tbctl learn --from-log -", input=output(f"sudo {reader}"))
    assert "read /etc/debian_version" in report.partition("Sandbox: saved")[2]


def test_a_user_learns_a_policy_and_is_held_to_it(tmp_path):
    output("tbctl learn --rules --output cat.policy cat /etc/debian_version", cwd=tmp_path)
    confined = "tbctl run --policy cat.policy cat"
    version = output(confined, "/etc/debian_version", cwd=tmp_path)
    assert version == Path("/etc/debian_version").read_text()
    other = attempt(confined, "/etc/fstab", cwd=tmp_path)
    assert (other.returncode != 0, other.stdout) == (True, "")
    assert "/etc/fstab" in other.stderr


def test_a_user_gets_a_workspace(tmp_path):
    outside = Path.home() / "outside"
    script = f"echo made >inside; touch {outside}"
    attempt("tbctl run --preset workspace sh -c", script, cwd=tmp_path)
    assert (tmp_path / "inside").read_text() == "made\n"
    assert not outside.exists()


def test_a_delegated_scope_limits_memory():
    limited = "systemd-run --quiet --user --scope -p Delegate=yes tbctl run -p rpath --memory 64M"
    assert attempt(limited, "python3", "-c", "b'x' * 2**20").returncode == 0
    done = attempt(limited, "python3", "-c", "b'x' * 2**27")
    assert done.returncode != 0
    assert "memory" in done.stderr.lower()


def test_what_apparmor_refuses_is_not_a_kill():
    output("sudo apparmor_parser --replace", input=PROFILE)
    done = attempt("aa-exec --profile no-version", PYTHON, "-c", JOB, "stacked")
    assert done.returncode == 1
    assert "PermissionError" in done.stderr
    # ausearch cannot parse AppArmor's records.
    eventually(lambda: output("sudo cat /var/log/audit/audit.log"), "DENIED", "debian_version")
