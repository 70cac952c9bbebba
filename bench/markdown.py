# SPDX-License-Identifier: MIT
"""Tables as Markdown: with their verdicts for the terminal, and without for the docs."""

import re
from collections.abc import Mapping

from .tables import Row, Table


def render(table: Table) -> str:
    lines = [table.columns, *(row.cells for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def verdict(row: Row) -> list[str]:
    return [row.target.text, "met" if row.target.met else "MISSED"] if row.target else ["", ""]


def with_verdicts(table: Table) -> Table:
    if not any(row.target for row in table.rows):
        return table
    rows = [Row(row.cells + verdict(row)) for row in table.rows]
    return Table([*table.columns, "Target, at most", "Result"], rows)


def report(conditions: str, tables: list[Table]) -> str:
    """What a benchmark prints."""
    parts = [f"{conditions}\ndocs/performance.md gives the method."]
    parts += [render(with_verdicts(table)) for table in tables]
    if targets := [row.target.met for table in tables for row in table.rows if row.target]:
        parts.append(f"{sum(targets)} of {len(targets)} targets are met.")
    return "\n\n".join(parts)


def replace_blocks(page: str, blocks: Mapping[str, str]) -> str:
    """Puts each text between its `<!-- bench NAME -->` and the next `<!-- end -->`."""
    for name, text in blocks.items():
        start, end = f"<!-- bench {name} -->", "<!-- end -->"
        # A block holds no other comment, so a missing end cannot swallow the prose that follows.
        found = re.findall(f"(?s){start}(?:(?!<!--).)*{end}", page)
        if len(found) != 1:
            raise SystemExit(f"the page needs one {start} followed by {end}, and has {len(found)}")
        page = page.replace(found[0], f"{start}\n\n{text}\n\n{end}")
    return page
