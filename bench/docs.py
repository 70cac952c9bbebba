# SPDX-License-Identifier: MIT
"""Rewrites the tables and the chart in docs/ from the last whole run."""

import json
import sys
from pathlib import Path

from .chart import draw, panels
from .markdown import replace_table
from .plan import LAST_RUN, Figures
from .tables import TABLES


def rewrite(directory: Path, figures: Figures) -> None:
    page = directory / "performance.md"
    text, chart = page.read_text(), draw(panels(figures))
    for name, make_table in TABLES.items():
        text = replace_table(text, name, make_table(figures))
    page.write_text(text)
    page.with_suffix(".svg").write_text(chart)


if __name__ == "__main__":
    if not LAST_RUN.exists():
        sys.exit("there are no figures to write: run make bench first, without ONLY")
    rewrite(Path("docs"), json.loads(LAST_RUN.read_text()))
