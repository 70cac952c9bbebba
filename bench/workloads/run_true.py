# SPDX-License-Identifier: MIT
"""Starting /bin/true: bare, under tbctl run, and under bubblewrap."""

import ctypes
import os
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import threadbox

from .measure import ARGUMENTS, QUICK, WALL, in_turns, prove

SPAWN = "build/bench/spawn"
TRUE = "/bin/true"
BASH = "/bin/bash"
RUNS = 1 if QUICK else 9
WALL_ROUNDS = 25
SHELL_LINES = 4
SEARCHED_BY_COMPAT = ("/etc/ssl/certs", "/usr/local/share/ca-certificates")
ENVIRONMENT = {"PATH": os.defpath, "SHELL": BASH}


def keep_in_memory(path: str) -> None:
    """To open a host's file or follow its link waits for the host. A change copies it to tmpfs."""
    for part in map(str, [*reversed(Path(path).parents), path]):
        if os.path.islink(part):
            os.utime(part, follow_symlinks=False)
            keep_in_memory(os.path.join(os.path.dirname(part), os.readlink(part)))
        elif os.path.isfile(part) and not part.startswith(("/proc/", "/sys/")):
            os.utime(part)


def keep_listing_in_memory(directory: str) -> None:
    if os.path.isdir(directory):
        copy = shutil.copytree(directory, tempfile.mkdtemp(), symlinks=True, dirs_exist_ok=True)
        subprocess.run(["mount", "--bind", copy, directory], check=True)


def paths_to_start(programs: list[str]) -> set[str]:
    """The programs, their libraries, libseccomp for the compat backend, and the baseline."""
    describe = ctypes.CDLL("libthreadbox.so.1").threadbox_baseline_describe
    describe.restype = ctypes.c_char_p
    libraries = subprocess.check_output(["ldd", *programs, "build/bench/micro"], text=True)
    return {*programs, *re.findall(r"\s(/[\w./+-]+)", libraries + describe().decode())}


def calls_to_host() -> int:
    lines = Path("/proc/interrupts").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if "virtio" in line)


def start_cost(command: list[str]) -> int:
    before = calls_to_host()
    output = subprocess.check_output([SPAWN, str(RUNS), *command], env=ENVIRONMENT, text=True)
    is_alone = QUICK or WALL or calls_to_host() - before < RUNS / 2
    prove(is_alone, f"{command[0]} never waits for the host")
    return int(output.split()[1])


def cost_in_script(command: list[str]) -> int:
    """What one more line adds to a script. The last line is a builtin, or bash would not fork."""
    short, long = (
        start_cost([BASH, "-c", f"{shlex.join(command)} &&\n" * lines + ":"])
        for lines in (1, 1 + SHELL_LINES)
    )
    return (long - short) // SHELL_LINES


def report_wall(commands: Mapping[str, list[str]], cost_of: Callable[[list[str]], int]) -> None:
    costs: dict[str, list[int]] = {name: [] for name in commands}
    for name, command in in_turns(commands, WALL_ROUNDS):
        costs[name].append(cost_of(command))
    for name, samples in costs.items():
        print(f"spawn.{name}", statistics.median_low(samples))


def find(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise SystemExit(f"{name} is not installed: use make bench")
    return path


def can_write(prefix: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as directory:
        witness = Path(directory, "witness")
        subprocess.run([*prefix, find("touch"), witness], stderr=subprocess.DEVNULL, check=False)
        return witness.exists()


def prepare_guest() -> None:
    if "lowerdir=/host," not in Path("/proc/mounts").read_text():
        raise SystemExit(
            "this touches the system's files, so it runs only in the guest: make bench"
        )
    programs = [os.path.abspath(SPAWN), TRUE, BASH, find("tbctl"), find("bwrap")]
    for path in paths_to_start(programs):
        keep_in_memory(path)
    if threadbox.backend() == "compat":
        for directory in SEARCHED_BY_COMPAT:
            keep_listing_in_memory(directory)


def main() -> None:
    if not WALL:
        prepare_guest()
    prefixes = {
        "bare": [],
        "tbctl": [find("tbctl"), "run", "--"],
        "files_only": [find("bwrap"), "--ro-bind", "/", "/", "--"],
        "bubblewrap": [find("bwrap"), "--ro-bind", "/", "/", "--unshare-all", "--"],
    }
    for name in ARGUMENTS:
        prefix = prefixes[name]
        prove(can_write(prefix) == (name == "bare"), f"only the bare command can write ({name})")
    commands = {name: [*prefixes[name], TRUE] for name in ARGUMENTS}
    if WALL:
        report_wall(commands, start_cost)
        return
    for name, command in commands.items():
        print(f"spawn.{name}", start_cost(command))
        print(f"script.{name}", cost_in_script(command))


if __name__ == "__main__":
    main()
