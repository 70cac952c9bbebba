# SPDX-License-Identifier: MIT
"""The Django example in Podman, with its default profile and nothing mounted from the host."""

import os
from pathlib import Path

import pytest

from support import ROOT, debian
from support.debian import PORT, attempt, audited_violations, eventually, output

START = (
    f"run --detach --name orders --publish 127.0.0.1:{PORT}:8000 --env DATA=/var/tmp orders"
    " /srv/orders/bin/gunicorn --chdir /srv/orders --bind 0.0.0.0:8000 --timeout 0 app:app"
)
TBCTL = "exec orders /srv/orders/bin/tbctl"


def log_of(podman):
    return attempt(podman, "logs", "orders").stderr


def inspect(podman, field):
    return output(podman, "inspect", "--type=container", "-f", f"{{{{{field}}}}}", "orders").strip()


@pytest.fixture(scope="module", params=["sudo podman", "podman"], ids=["rootful", "rootless"])
def podman(request):
    podman = request.param
    output(podman, "import", ROOT / "image.tar", "orders")
    try:
        output(f"{podman} {START}")
        debian.wait_for_orders(
            lambda: inspect(podman, ".State.Running") == "true", lambda: log_of(podman)
        )
        yield podman
    finally:
        attempt(f"{podman} rm --force orders")


def test_the_default_profile_is_in_force(podman):
    process = Path("/proc", inspect(podman, ".State.Pid"))
    assert "Seccomp:\t2" in (process / "status").read_text()
    assert "securityfs" not in (process / "mounts").read_text()
    # Only root can load an AppArmor profile.
    label = output("sudo cat", process / "attr/apparmor/current")
    assert label.startswith("containers-default" if "sudo" in podman else "unconfined")


def test_an_order_is_committed(podman):
    debian.check_an_order_is_committed("tea")
    assert "refused" not in log_of(podman)


def test_a_command_is_refused_and_reported(podman):
    before = output("sudo tbctl log").count('denied "Orders"')
    debian.check_a_command_is_refused("/var/tmp/ran")
    assert "ran" not in output(f"{podman} exec orders ls /var/tmp").split()
    eventually(lambda: log_of(podman), "the sandbox 'Orders' refused", "proc")
    assert output("sudo tbctl log").count('denied "Orders"') > before
    owner = 0 if "sudo" in podman else os.getuid()
    eventually(audited_violations, 'name="Orders"', "promise=proc", f" uid={owner} ")
    debian.check_an_order_is_committed("jam")


def test_doctor_finds_the_module(podman):
    report = output(f"{podman} {TBCTL} doctor")
    assert "runs Threadbox" in report
    assert "Sandboxes work here" in report


def test_tbctl_learns_a_policy_and_holds_a_command_to_it(podman):
    output(f"{podman} {TBCTL} learn --rules --output /tmp/cat.policy cat /etc/debian_version")
    confined = f"{podman} {TBCTL} run --policy /tmp/cat.policy cat"
    assert output(confined, "/etc/debian_version") == Path("/etc/debian_version").read_text()
    other = attempt(confined, "/etc/shadow")
    assert (other.returncode != 0, other.stdout) == (True, "")
    assert "/etc/shadow" in other.stderr
