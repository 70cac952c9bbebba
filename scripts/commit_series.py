# SPDX-License-Identifier: MIT
"""Commits the changes in the current repository as the patches of packaging/series.toml."""

import re
import subprocess
import sys
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

SERIES = Path(__file__).parent.parent / "packaging" / "series.toml"
MODULE = "security/threadbox/"
TESTS = "tools/testing/selftests/threadbox/"
DEFINITION = re.compile(r"^(?!static)\w[^\n(]*\b(tb_\w+)\(", re.MULTILINE)

Patch = dict[str, Any]


def git(*arguments: str, text: str | None = None) -> str:
    return subprocess.check_output(["git", *arguments], input=text, text=True)


def globs_of(patch: Patch) -> list[str]:
    module = [MODULE + name + end for name in patch.get("module", []) for end in ("", ".[ch]")]
    return [*module, *(TESTS + name for name in patch.get("tests", [])), *patch.get("files", [])]


def share_out(patches: list[Patch], changed: list[str]) -> list[list[str]]:
    """Returns the paths of each patch."""
    shares = []
    for patch in patches:
        globs = globs_of(patch)
        shares.append([path for path in changed if any(fnmatchcase(path, glob) for glob in globs)])
        changed = [path for path in changed if path not in shares[-1]]
    if changed:
        sys.exit(f"no patch has {', '.join(changed)}: add that to {SERIES}")
    return shares


def names_in(path: str, text: str) -> list[str]:
    """Returns regular expressions for the lines that need the module's file at `path`."""
    name = Path(path).name
    if name.endswith(".h"):
        return [re.escape(f'"{name}"')]
    return [rf" {name[:-2]}\.o\b", *(rf"\b{function}\(" for function in DEFINITION.findall(text))]


def without(text: str, expressions: list[str]) -> str:
    lines = text.splitlines(keepends=True)
    kept = (line for line in lines if not any(re.search(each, line) for each in expressions))
    # What is left of a paragraph of includes or declarations may be a second blank line.
    return re.sub(r"\n{3,}", "\n\n", "".join(kept)).rstrip("\n") + "\n"


def main() -> None:
    series = tomllib.loads(SERIES.read_text())
    changed = git("ls-files", "--modified", "--others").splitlines()
    shares = share_out(series["patch"], changed)
    final = {path: Path(path).read_text() for path in changed if path.startswith(MODULE)}
    needs = [
        [name for path in share if path in final for name in names_in(path, final[path])]
        + ([patch["lines"]] if "lines" in patch else [])
        for patch, share in zip(series["patch"], shares, strict=True)
    ]
    present: list[str] = []
    for number, (patch, share) in enumerate(zip(series["patch"], shares, strict=True)):
        present += share
        waiting = [name for later in needs[number + 1 :] for name in later]
        for path in {MODULE + name for name in series["growing"]}.intersection(present):
            Path(path).write_text(without(final[path], waiting))
        # A tree may have made one of the preparatory changes itself.
        if share:
            git("add", "--", *present)
            git("commit", "--quiet", "--signoff", "--file=-", text=patch["message"])


if __name__ == "__main__":
    main()
