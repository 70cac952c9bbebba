# SPDX-License-Identifier: MIT
"""Gives the same jobs to host.py without and with its sandbox. Runs in the guest."""

import subprocess
import sys
import tempfile
from pathlib import Path

from examples.narration import act, expect, require_guest

HOST = Path(__file__).with_name("host.py")
FILES = {"settings.txt": "colour=blue", "secret.txt": "swordfish", "junk.txt": "defaced"}
JOBS = ["settings.txt:backup.txt", "secret.txt:leak.txt", "junk.txt:settings.txt"]


def holds(file: Path, original: str) -> bool:
    return file.exists() and file.read_text() == FILES[original]


def run_jobs(directory: Path, sandbox: bool) -> None:
    for name, content in FILES.items():
        (directory / name).write_text(content)
    with act(sandbox) as options:
        print("A normal job, then one that reads the secret and one that overwrites the settings:")
        subprocess.run([sys.executable, HOST, *options, directory, *JOBS], check=True)
        expect(holds(directory / "backup.txt", "settings.txt"), "the normal job failed")
        leaked = holds(directory / "leak.txt", "secret.txt")
        changed = not holds(directory / "settings.txt", "settings.txt")
        print("The secret leaked." if leaked else "The secret did not leak.")
        print("The settings were overwritten." if changed else "The settings are intact.")
        expect(leaked == changed != sandbox, "the bad jobs should work only without the sandbox")


def main() -> None:
    require_guest("demo-wasm")
    for sandbox in (False, True):
        with tempfile.TemporaryDirectory() as directory:
            run_jobs(Path(directory), sandbox)


if __name__ == "__main__":
    main()
