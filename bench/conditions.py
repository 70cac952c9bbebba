# SPDX-License-Identifier: MIT
"""The conditions that figures are taken under: those that are required, and those to be stated."""

import ctypes
import os
import platform
import re
import socket
import struct
import subprocess
import time
from pathlib import Path

SYSCTLS = Path("/proc/sys/net/core")
SO_ATTACH_FILTER = 26
BPF_RETURN = 6

Conditions = dict[str, str]


def require_jit(sysctls: Path = SYSCTLS) -> None:
    """An interpreted or blinded filter would make seccomp look dearer than its users find it."""
    enable, harden = sysctls / "bpf_jit_enable", sysctls / "bpf_jit_harden"
    if not enable.exists():
        problem = "this kernel was built without CONFIG_BPF_JIT"
    elif enable.read_text().strip() != "1":
        problem = "net.core.bpf_jit_enable is not 1"
    # Only root may read this setting, and the guest's measurements run as root.
    elif os.access(harden, os.R_OK) and harden.read_text().strip() != "0":
        problem = "net.core.bpf_jit_harden is not 0"
    else:
        return
    raise SystemExit(f"the figures would be unfair to seccomp, as {problem}")


def resident_filter() -> socket.socket:
    """Returns a socket that keeps a compiled filter loaded, as a distribution's services do.

    Without one, each seccomp filter would pay to set up and free the JIT's 2 MiB of code pages.
    """
    code = ctypes.create_string_buffer(struct.pack("HBBI", BPF_RETURN, 0, 0, 0))
    holder = socket.socket(socket.AF_UNIX)
    program = struct.pack("HP", 1, ctypes.addressof(code))
    holder.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)
    return holder


def software() -> Conditions:
    seccomp_version = ctypes.CDLL("libseccomp.so.2").seccomp_version
    seccomp_version.restype = ctypes.POINTER(ctypes.c_uint * 3)
    return {
        "linux": platform.release().partition("-")[0],
        "libseccomp": ".".join(map(str, seccomp_version().contents)),
        "bubblewrap": subprocess.check_output(["bwrap", "--version"], text=True).split()[1],
        "python": platform.python_version(),
    }


def idle_share() -> float:
    """The share of the next second that this machine's CPUs spend idle."""

    def ticks() -> list[int]:
        # The fields after the eighth count guests' time a second time.
        return [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]

    before = ticks()
    time.sleep(1)
    spent = [end - start for start, end in zip(before, ticks(), strict=True)]
    return spent[3] / sum(spent)


def hardware() -> Conditions:
    text = Path("/proc/cpuinfo").read_text()
    model = re.search(r"(?m)^model name\s*: (.*)", text)
    return {
        "machine": "virtual machine" if " hypervisor" in text else "machine",
        "cpu": model[1] if model else platform.machine(),
        "cores": str(len(os.sched_getaffinity(0))),
        "idle": f"{idle_share():.0%}",
    }
