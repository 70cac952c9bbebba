# SPDX-License-Identifier: MIT
"""The benchmark states its conditions, and refuses those that are unfair to seccomp."""

import platform
import socket
import sys

import pytest
from bench.conditions import SO_ATTACH_FILTER, SYSCTLS, hardware, resident_filter, software
from bench.plan import WITH_THREADBOX
from bench.results import Counted, Timed

from support import run


def measure_with(directory, settings):
    """Runs a short measurement that sees these files in place of the kernel's settings."""
    for name, value in settings.items():
        (directory / f"bpf_jit_{name}").write_text(f"{value}\n")
    (directory / "lsm").write_text(f"capability,{WITH_THREADBOX}")
    script = f"""
        mount --bind {directory} {SYSCTLS} &&
        mount --bind {directory}/lsm /sys/kernel/security/lsm &&
        {sys.executable} -m bench.guest --quick {WITH_THREADBOX} addresses
    """
    return run(["unshare", "--mount", "sh", "-c", script])


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({}, "without CONFIG_BPF_JIT"),
        ({"enable": 0, "harden": 0}, "bpf_jit_enable is not 1"),
        ({"enable": 1, "harden": 2}, "bpf_jit_harden is not 0"),
    ],
)
def test_there_are_no_figures_without_the_jit(tmp_path, settings, reason):
    done = measure_with(tmp_path, settings)
    assert (done.status, done.stdout) == (1, "")
    assert reason in done.stderr


def test_there_are_figures_with_the_jit(tmp_path):
    done = measure_with(tmp_path, {"enable": 1, "harden": 0})
    assert done.status == 0, done.stderr
    assert "addresses.hosts.many.cost" in done.stdout


def test_the_resident_filter_is_loaded():
    with resident_filter() as holder:
        # Reading the option gives a length in instructions, which is 0 without a filter.
        assert len(holder.getsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, 8)) == 1


def test_both_descriptions_name_this_kernel():
    linux = "Linux " + platform.release().partition("-")[0]
    assert linux in Counted(software(), {}).describe()
    assert linux in Timed(software() | hardware(), []).describe()
