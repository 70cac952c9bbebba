# SPDX-License-Identifier: MIT
"""Rewrites the figures in the README and the manual, and the chart, from the last whole runs."""

import textwrap
from pathlib import Path

from .chart import draw, panels
from .headlines import peers, programs
from .markdown import render, replace_blocks
from .results import Counted, Timed, load
from .tables import TABLES
from .wall_tables import wall

WIDTH = 100


def rewrite(root: Path, counted: Counted, timed: Timed) -> None:
    manual = {name: render(make_table(counted.figures)) for name, make_table in TABLES.items()}
    manual |= {
        "counted": textwrap.fill(counted.describe(), WIDTH),
        "timed": textwrap.fill(timed.describe(), WIDTH),
        "wall": render(wall(timed.runs)),
    }
    readme = {
        "conditions": textwrap.fill(f"{counted.describe()} {timed.describe()}", WIDTH),
        "programs": render(programs(counted.figures, timed.runs)),
        "peers": render(peers(counted.figures)),
    }
    # Every text is made before any is written, so that an error leaves the files in agreement.
    texts = {
        root / name: replace_blocks((root / name).read_text(), blocks)
        for name, blocks in (("docs/performance.md", manual), ("README.md", readme))
    }
    texts[root / "docs/performance.svg"] = draw(panels(counted.figures))
    for path, text in texts.items():
        path.write_text(text)


if __name__ == "__main__":
    rewrite(Path(), *load())
