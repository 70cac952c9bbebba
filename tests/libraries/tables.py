# SPDX-License-Identifier: MIT
"""Reads the tables of docs/libraries.md."""

from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/libraries.md"


def rows_under(heading):
    """Each row of a section's table, as a dictionary by the names of the columns."""
    section = PAGE.read_text().split(f"\n## {heading}\n")[1].split("\n#")[0]
    lines = [line.strip("|") for line in section.splitlines() if line.startswith("|")]
    names, _, *rows = ([cell.strip() for cell in line.split("|")] for line in lines)
    return [dict(zip(names, row, strict=True)) for row in rows]


def arguments_of(decorator):
    """The positional and keyword arguments in a text such as `@confine("", tmp=True)`."""
    names = {"confine": lambda *promises, **options: (promises, options), "home": Path.home()}
    return eval(decorator.strip("`").removeprefix("@"), names)
