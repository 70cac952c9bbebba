# SPDX-License-Identifier: MIT
"""Tables as Markdown, for the terminal and for the docs."""

import re

from .tables import Row, Table


def verdict(row: Row) -> list[str]:
    return [row.target.text, "met" if row.target.met else "MISSED"] if row.target else ["", ""]


def render(table: Table) -> str:
    judged = any(row.target for row in table.rows)
    lines = [table.columns + (["Target, at most", "Result"] if judged else [])]
    lines += [row.cells + (verdict(row) if judged else []) for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def replace_table(page: str, name: str, table: Table) -> str:
    """Puts the table between `<!-- bench NAME -->` and `<!-- end -->`."""
    start, end = f"<!-- bench {name} -->\n", "<!-- end -->"
    page, count = re.subn(
        f"{start}(?:\\|.*\n|\n)*{end}", lambda _: f"{start}\n{render(table)}\n\n{end}", page
    )
    if count != 1:
        raise SystemExit(f"the page needs one {start.strip()} followed by {end}, and has {count}")
    return page
