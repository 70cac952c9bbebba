# SPDX-License-Identifier: MIT
"""The chart in the docs: a panel of bars for each kind of work."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .plan import Figures
from .tables import CALLS, added_by_rules, call_cost, seccomp_cost

TITLE = "Instructions that a sandbox adds: fewer is better"
NOTE = "Counted under emulation with the BPF JIT on, not timed. Each panel has its own scale."
OURS, THEIRS, INK = "#0b6bcb", "#9aa4af", "#1f2328"
COLUMNS = 2
MARGIN, TOP, PANEL_WIDTH, PANEL_HEIGHT = 20, 84, 380, 108
LABEL_WIDTH, BAR_WIDTH, BAR_HEIGHT, BAR_STEP = 84, 210, 16, 22

Bars = dict[str, int]


def panels(f: Figures) -> dict[str, Bars]:
    found = {
        f"Confined thread: {work}": {
            box: call_cost(f, box.lower(), call) - f[f"calls.none.{call}"]
            for box in ("Threadbox", "seccomp", "Landlock")
        }
        for call, work in CALLS.items()
    }
    found["Open under a path rule, 3 levels down"] = {
        box: added_by_rules(f, box.lower(), "one", 3) for box in ("Threadbox", "Landlock")
    }
    found["Confining a thread with a prepared policy"] = {
        "Threadbox": f["enter.threadbox.one.confine"],
        "seccomp": seccomp_cost(f, "enter", "confine"),
        "Landlock": f["enter.landlock.one.confine"],
    }
    found["Starting a program in a sandbox"] = {
        "tbctl run": f["run.lsm.spawn.tbctl"] - f["run.lsm.spawn.bare"],
        "bwrap, files": f["run.compat.spawn.files_only"] - f["run.compat.spawn.bare"],
        "bwrap, all": f["run.compat.spawn.bubblewrap"] - f["run.compat.spawn.bare"],
    }
    return found


def add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    names = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, names)
    element.text = text
    return element


def draw_panel(panel: Element, title: str, bars: Bars) -> None:
    add(panel, "text", title, font_weight="bold")
    longest = max(1, *bars.values())
    for index, (label, value) in enumerate(bars.items()):
        top = 10 + index * BAR_STEP
        width = round(max(value, 0) * BAR_WIDTH / longest, 1)
        fill = THEIRS if index else OURS
        add(panel, "text", label, y=top + 13)
        add(panel, "rect", x=LABEL_WIDTH, y=top, width=width, height=BAR_HEIGHT, fill=fill)
        add(panel, "text", f"{value:+,}", x=LABEL_WIDTH + width + 6, y=top + 13)


def draw(found: dict[str, Bars]) -> str:
    width = MARGIN + COLUMNS * PANEL_WIDTH
    height = TOP + -(-len(found) // COLUMNS) * PANEL_HEIGHT - 12
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
    add(svg, "title", TITLE)
    add(svg, "rect", width=width, height=height, fill="white")
    sheet = add(svg, "g", font_family="sans-serif", font_size=13, fill=INK)
    add(sheet, "text", TITLE, x=MARGIN, y=30, font_size=17, font_weight="bold")
    add(sheet, "text", NOTE, x=MARGIN, y=50)
    for index, (title, bars) in enumerate(found.items()):
        row, column = divmod(index, COLUMNS)
        place = f"translate({MARGIN + column * PANEL_WIDTH} {TOP + row * PANEL_HEIGHT})"
        draw_panel(add(sheet, "g", transform=place), title, bars)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
