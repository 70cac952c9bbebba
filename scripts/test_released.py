# SPDX-License-Identifier: MIT
"""Checks that today's code keeps what the release promised. Usage: [RUN...], as in tests:java.

The release comes from git history. Three kinds of run are made from it:

  programs:SUITE   its selftests, library and tbctl, with its own tests, on today's kernel
  tests:SUITE      its tests, against today's product
  stored:formats   a policy file and a held transaction that it wrote, opened by today's tbctl
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .run_tests import FORMATS, Tally

ROOT = Path(__file__).resolve().parents[1]
RECORD = ROOT / "tests" / "released" / "corrected.toml"
WORK = ROOT / "build" / "released"
# The longest come first, since two run at a time.
RUNS = [
    *("tests:tbctl", "programs:tbctl", "tests:runtime", "tests:python", "tests:java"),
    "tests:examples",
    *("programs:kselftest", "tests:compat", "tests:cases", "programs:cases"),
    *("tests:library", "programs:library", "stored:formats"),
]
OUTPUT_FORMATS = {"kselftest": "tap", "java": "junit"}
RELEASED_TESTS = ["tests", "examples", "bindings/java/src/test"]
TODAYS_TESTS = ["tests/*/test_*.py", "tests/library/*.c", "bindings/java/src/test/**/*.java"]
FAILURE = re.compile(r"^(?:FAILED |ERROR |not ok |.*\[FAILED\]|.* :: FAILED).*", re.MULTILINE)


def output_of(*command: str | Path, cwd: Path = ROOT) -> bytes:
    return subprocess.check_output(command, cwd=cwd)


def unpack(commit: str, tree: Path, *paths: str) -> None:
    tree.mkdir(parents=True, exist_ok=True)
    archive = output_of("git", "archive", commit, *paths)
    subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)


def build_released_programs(commit: str) -> Path:
    tree = WORK / "programs"
    unpack(commit, tree)
    # Both trees share one Python environment, which must not be reinstalled under a test.
    shutil.copy(ROOT / "requirements.txt", tree)
    output_of("scripts/build.sh", cwd=tree)
    return tree


def build_today_with_released_tests(commit: str, programs: Path) -> None:
    tree = WORK / "tests"
    shutil.rmtree(tree, ignore_errors=True)
    unwanted = shutil.ignore_patterns(".git", "build", "dist", "target", "__pycache__", ".*cache")
    shutil.copytree(ROOT, tree, ignore=unwanted)
    # Today's helper programs stay, because today's make files build them.
    for pattern in TODAYS_TESTS:
        for path in list(tree.glob(pattern)):
            path.unlink()
    unpack(commit, tree, *RELEASED_TESTS)
    output_of("scripts/build.sh", cwd=tree)
    # This binary was linked with the released library, and will load today's.
    shutil.copy(programs / "build/tests/library-shared", tree / "build/tests")


def perform(run: str, corrected: list[str]) -> Tally:
    """A corrected test counts as passed if it fails, and as failed if it has stopped failing."""
    kind, suite = run.split(":")
    if kind == "stored":
        command = ["scripts/qemu-boot.sh", "--", "pytest", "tests/released/stored_formats.py"]
    else:
        command = ["make", "-s", "-C", str(WORK / kind), f"run-suite-{suite}"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    output = done.stdout.decode(errors="replace")
    (WORK / f"{kind}-{suite}.log").write_text(output)
    tally = FORMATS[OUTPUT_FORMATS.get(suite, "pytest")](output)
    failures = FAILURE.findall(output)
    unexpected = [line for line in failures if not any(test in line for test in corrected)]
    stale = [test for test in corrected if not any(test in line for line in failures)]
    excused = len(failures) - len(unexpected)
    broken = not tally.passed or (done.returncode != 0 and not tally.failed)
    result = Tally(tally.passed + excused, max(tally.failed - excused + len(stale), int(broken)))
    notes = [*unexpected, *(f"{test} passes: take it out of {RECORD.name}" for test in stale)]
    print(f"{run}: {result} ({excused} corrected)", *notes, sep="\n    ", flush=True)
    return result


def main(runs: list[str]) -> int:
    if unknown := set(runs) - set(RUNS):
        sys.exit(f"no run is named {min(unknown)}: choose among {', '.join(RUNS)}")
    record = tomllib.loads(RECORD.read_text())
    for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "ONLY"):
        os.environ.pop(name, None)
    kernel = output_of("bash", "-c", ". scripts/guest-lib.sh && kernel_image")
    os.environ["THREADBOX_KERNEL"] = os.fsdecode(kernel).strip()
    programs = build_released_programs(record["release"])
    build_today_with_released_tests(record["release"], programs)

    def corrected_in(run: str) -> list[str]:
        return [entry["test"] for entry in record["corrected"] if run in entry["runs"]]

    print(f"==> Each run's output goes to {WORK.relative_to(ROOT)}", flush=True)
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 4)) as pool:
        tallies = list(pool.map(lambda run: perform(run, corrected_in(run)), runs))
    total = Tally(sum(t.passed for t in tallies), sum(t.failed for t in tallies))
    print(total)
    return int(total.failed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or RUNS))
