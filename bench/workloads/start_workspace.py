# SPDX-License-Identifier: MIT
"""Starting /bin/true under the workspace preset, and under bubblewrap with the same isolation."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .measure import prove
from .run_true import RUNS, SPAWN, TRUE, find, report_wall

NOBODY = 65534
HIDDEN_DIRECTORIES = (".ssh", ".gnupg", ".aws")
HIDDEN_FILES = (".npmrc", ".bash_history")
CACHES = (".cache", ".npm", ".cargo")


def make_home(home: Path) -> None:
    for name in (*HIDDEN_DIRECTORIES, *CACHES, "work/.git/hooks"):
        (home / name).mkdir(parents=True)
    for name in (*HIDDEN_FILES, ".ssh/key", "work/.git/config"):
        (home / name).write_text("text")
    # The measuring user may have no way into the checkout.
    for program in (SPAWN, find("tbctl")):
        shutil.copy(program, home)


def bubblewrap(home: Path) -> list[str]:
    """It gets the cheapest form: empty caches in place of overlays, and no seccomp filter."""
    words = [find("bwrap"), "--unshare-user", "--unshare-pid", "--unshare-net", "--clearenv"]
    words += ["--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in ("/tmp", "/var/tmp", *(home / name for name in (*HIDDEN_DIRECTORIES, *CACHES))):
        words += ["--tmpfs", str(path)]
    for name in HIDDEN_FILES:
        words += ["--ro-bind", "/dev/null", str(home / name)]
    # Without a mount of its own, .git could be moved aside with its hooks.
    for flag, name in (("--bind", "work"), ("--bind", "work/.git")):
        words += [flag, str(home / name), str(home / name)]
    for name in ("work/.git/hooks", "work/.git/config"):
        words += ["--ro-bind", str(home / name), str(home / name)]
    return words


def measure(home: Path) -> None:
    def run(*argv: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            argv,
            cwd=home / "work",
            env={"PATH": os.defpath, "HOME": str(home)},
            user=None if os.geteuid() else NOBODY,
            group=None if os.geteuid() else NOBODY,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    prefixes = {
        "bare": [],
        "tbctl": [str(home / "tbctl"), "run", "--preset", "workspace", "--"],
        "bubblewrap": [*bubblewrap(home), "--"],
    }
    for name, prefix in prefixes.items():
        done = run(*prefix, "/bin/sh", "-c", f"touch a && cat {home}/.ssh/key .git/config")
        prove(done.stdout == "text" * (2 if name == "bare" else 1), f"{name} hides what it should")
    report_wall(
        {name: [*prefix, TRUE] for name, prefix in prefixes.items()},
        lambda command: int(run(home / "spawn", str(RUNS), *command).stdout.split()[1]),
    )


def main() -> None:
    # A home beneath /tmp would need mounts that no real one does.
    with tempfile.TemporaryDirectory(dir=Path.home() if os.geteuid() else "/home") as directory:
        home = Path(directory)
        make_home(home)
        for path in [] if os.geteuid() else [home, *home.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)
        measure(home)


if __name__ == "__main__":
    main()
