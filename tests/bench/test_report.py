# SPDX-License-Identifier: MIT
"""Tables, verdicts, the chart and the docs, from made-up figures."""

import shutil
from collections import defaultdict
from xml.etree import ElementTree

import pytest
from bench.chart import BAR_WIDTH, draw
from bench.docs import rewrite
from bench.markdown import render, replace_table
from bench.tables import TABLES, Row, Table, Target

SVG = "{http://www.w3.org/2000/svg}"
BUBBLEWRAP = {f"run.compat.{way}.bubblewrap": 2301 for way in ("spawn", "script")}


def figures(changes=()):
    confined = {f"python.compat.confine.{size}": 500 for size in ("few", "many")}
    return defaultdict(lambda: 1000, confined | dict(changes))


def missed(name, changes):
    rows = TABLES[name](figures(changes)).rows
    return [row.cells[0] for row in rows if row.target and not row.target.met]


@pytest.mark.parametrize(
    ("table", "figure", "limit", "others"),
    [
        ("calls", "calls.bystander.udp", 1005, {}),
        ("calls", "calls.threadbox.open", 1010, {}),
        ("open", "open.threadbox.one.3", 1300, {"open.landlock.one.3": 1600}),
        ("open", "open.threadbox.many.3", 1400, {"open.landlock.many.3": 1800}),
        ("enter", "enter.threadbox.many.confine", 1200, {}),
        ("enter", "enter.threadbox.one.scope", 2000, {}),
        ("crowd", "crowd.threadbox.many.socket", 1010, {}),
        ("addresses", "addresses.hosts.many.cost", 1200, {}),
        ("mounts", "mounts.hidden_mounts.many.cost", 1200, {}),
        ("patterns", "patterns.globs.many.cost", 1200, {}),
        ("python", "python.lsm.scope", 13000, {}),
        ("python", "python.lsm.function", 1151, {"python.lsm.thread": 1001}),
        ("python", "python.compat.confine.many", 500, {}),
        ("isolate", "isolate.compat.call", 1500, {}),
        ("isolate", "isolate.lsm.map", 1000, {}),
        ("flask", "flask.compat.middleware", 1052, {}),
        ("run", "run.compat.spawn.tbctl", 2300, BUBBLEWRAP),
        ("flask", "flask.lsm.permissions", 1020, {}),
        ("flask", "flask.lsm.scope", 1020, {}),
        ("flask", "flask.lsm.middleware", 1020, {}),
        ("fastapi", "fastapi.lsm.middleware", 1052, {}),
        ("run", "run.lsm.spawn.tbctl", 2300, BUBBLEWRAP),
        ("run", "run.lsm.script.tbctl", 2300, BUBBLEWRAP),
    ],
)
def test_a_target_holds_up_to_its_limit(table, figure, limit, others):
    assert missed(table, {**others, figure: limit}) == []
    assert len(missed(table, {**others, figure: limit + 1})) == 1


def test_each_module_is_compared_with_a_boot_that_lacks_only_it():
    changes = {"calls.neither.open": 800, "calls.bystander.open": 1004}
    row = TABLES["calls"](figures(changes)).rows[0]
    assert row.cells[1:] == ["1,000", "+4 (+0.40%)", "no hook", "+200 (+25.00%)"]


def test_each_backend_is_compared_with_its_own_boot():
    changes = {"flask.lsm.permissions": 1250, "flask.compat.bare": 500}
    row = TABLES["flask"](figures(changes)).rows[0]
    assert row.cells[1:] == ["1,000", "+250 (-20.00%)", "+500 (-50.00%)"]


def test_a_table_shows_its_verdicts():
    rows = [Row(["a"], Target("1", True)), Row(["b"], Target("2", False)), Row(["c"])]
    assert render(Table(["Work"], rows)).splitlines() == [
        "| Work | Target, at most | Result |",
        "| ---- | --------------- | ------ |",
        "| a    | 1               | met    |",
        "| b    | 2               | MISSED |",
        "| c    |                 |        |",
    ]


def test_bars_are_to_scale():
    chart = ElementTree.fromstring(draw({"a < b": {"ours": 500, "theirs": 2000, "less": -3}}))
    _background, *bars = chart.iter(f"{SVG}rect")
    assert [float(bar.get("width")) for bar in bars] == [BAR_WIDTH / 4, BAR_WIDTH, 0]
    assert {"a < b", "ours", "+500", "+2,000", "-3"} <= set(chart.itertext())


def test_a_rewrite_changes_the_figures_and_keeps_the_prose(tmp_path):
    page = tmp_path / "performance.md"
    shutil.copy("docs/performance.md", page)
    before = page.read_text()
    rewrite(tmp_path, figures({"enter.seccomp.confine": 777_777_777}))
    after = page.read_text()
    assert "777,777,777" in after
    assert "777,777,777" in (tmp_path / "performance.svg").read_text()
    prose = [[line for line in text.splitlines() if line[:1] != "|"] for text in (before, after)]
    assert prose[0] == prose[1]


def test_a_page_without_a_place_for_a_table_is_an_error():
    with pytest.raises(SystemExit, match="<!-- bench java -->"):
        replace_table("<!-- bench run -->\n<!-- end -->", "java", Table(["Work"], []))
