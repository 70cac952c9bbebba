# SPDX-License-Identifier: MIT
"""Starting /bin/true: bare, under tbctl run, and under bubblewrap."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from .measure import QUICK, prove

SPAWN = "build/bench/spawn"
TRUE = "/bin/true"


def keep_in_memory(*programs: str) -> None:
    """Each open of a host's file waits for the host. A change copies it to the guest's tmpfs."""
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=False).stdout
    libraries = re.findall(r"(/\S+) \(0x", listing)
    for path in {*programs, *libraries, "/etc/ld.so.cache"}:
        os.utime(path)


def find(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise SystemExit(f"{name} is not installed: use make bench")
    return path


def can_write(prefix: list[str]) -> bool:
    witness = Path("/tmp/bench-witness")
    witness.unlink(missing_ok=True)
    subprocess.run([*prefix, find("touch"), witness], stderr=subprocess.DEVNULL, check=False)
    return witness.exists()


def main() -> None:
    prefixes = {
        "bare": [],
        "tbctl": [find("tbctl"), "run", "--"],
        "bubblewrap": [find("bwrap"), "--ro-bind", "/", "/", "--unshare-all", "--"],
    }
    keep_in_memory(TRUE, find("tbctl"), find("bwrap"))
    for name, prefix in prefixes.items():
        prove(can_write(prefix) == (name == "bare"), f"only the bare command can write ({name})")
        output = subprocess.check_output([SPAWN, "1" if QUICK else "41", *prefix, TRUE], text=True)
        print(name, output.split()[1])


if __name__ == "__main__":
    main()
