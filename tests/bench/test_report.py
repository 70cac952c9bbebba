# SPDX-License-Identifier: MIT
"""Tables, verdicts, the chart and the docs, from made-up figures."""

import re
import shutil
from collections import defaultdict
from xml.etree import ElementTree

import pytest
from bench.chart import BAR_WIDTH, draw
from bench.docs import rewrite
from bench.headlines import programs
from bench.markdown import render, replace_blocks, report, with_verdicts
from bench.plan import SECCOMP_FORMS
from bench.results import Counted, Timed
from bench.tables import TABLES, Row, Table, Target
from bench.wall_tables import wall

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
    assert row.cells[1:] == ["1,000", "+250 (+25.00%)", "+500 (+100.00%)"]


def test_a_table_shows_its_verdicts():
    rows = [Row(["a"], Target("1", True)), Row(["b"], Target("2", False)), Row(["c"])]
    assert render(with_verdicts(Table(["Work"], rows))).splitlines() == [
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


@pytest.mark.parametrize("form", SECCOMP_FORMS)
def test_seccomp_is_shown_in_its_cheapest_form(form):
    changes = {f"calls.{each}.open": 1500 for each in SECCOMP_FORMS} | {f"calls.{form}.open": 1100}
    rows = {row.cells[0]: row.cells for row in TABLES["calls"](figures(changes)).rows}
    assert rows["confined: open and close"][3] == "+100 (+10.00%)"


def test_a_report_counts_the_targets_that_are_met():
    rows = [Row(["a"], Target("1", True)), Row(["b"], Target("2", False)), Row(["c"])]
    lines = report("Conditions.", [Table(["Work"], rows)]).splitlines()
    assert (lines[0], lines[-1]) == ("Conditions.", "1 of 2 targets are met.")


def test_a_ratio_of_wall_times_stays_within_its_run():
    pairs = [(1000, 1100), (4000, 4000), (2000, 2800)]
    runs = [figures({"flask.bare": bare, "flask.middleware": ours}) for bare, ours in pairs]
    row = wall(runs, ["flask"]).rows[0]
    assert row.cells[1:] == ["3", "no sandbox", "1.10x (1.00 to 1.40)"]
    assert not row.target.met
    assert wall(runs[1:2], ["flask"]).rows[0].target.met


def test_a_headline_takes_each_column_from_its_own_run():
    counted = figures({"flask.lsm.middleware": 1020, "flask.compat.middleware": 1040})
    row = programs(counted, [figures({"flask.middleware": 1070})]).rows[1]
    assert row.cells[1:] == ["1.02x", "1.04x", "1.07x (1.07 to 1.07)"]


@pytest.fixture
def rewritten(tmp_path):
    """Each page's text before and after a rewrite."""
    pages = ("README.md", "docs/performance.md")
    (tmp_path / "docs").mkdir()
    for page in pages:
        shutil.copy(page, tmp_path / page)
    before = [(tmp_path / page).read_text() for page in pages]
    names = ("libseccomp", "bubblewrap", "python", "machine", "cpu", "cores", "idle")
    conditions = dict.fromkeys(names, "some")
    counted = figures({f"enter.{form}.confine": 777_777_777 for form in SECCOMP_FORMS})
    rewrite(
        tmp_path,
        Counted(conditions | {"linux": "77.1"}, counted),
        Timed(conditions | {"linux": "77.2"}, [figures({"flask.middleware": 7770})]),
    )
    return list(zip(before, [(tmp_path / page).read_text() for page in pages], strict=True))


def test_a_rewrite_changes_the_figures_and_keeps_the_prose(rewritten, tmp_path):
    block = re.compile("(?s)<!-- bench .*?<!-- end -->")
    for before, after in rewritten:
        assert [new for new in ("777,777,777", "7.77x", "77.1", "77.2") if new not in after] == []
        assert block.split(before) == block.split(after)
    assert "777,777,777" in (tmp_path / "docs/performance.svg").read_text()


def test_the_docs_show_no_targets(rewritten):
    for texts in rewritten:
        assert re.findall(r"\b(?:[Tt]argets?|met|MISSED)\b", "".join(texts)) == []


@pytest.mark.parametrize(
    "page",
    [
        "<!-- bench run -->\n<!-- end -->",
        "<!-- bench java -->\nProse.\n<!-- bench run -->\n<!-- end -->",
        "<!-- bench java -->\n<!-- end -->\n" * 2,
    ],
    ids=["none", "unended", "two"],
)
def test_a_page_without_one_place_for_a_table_is_an_error(page):
    with pytest.raises(SystemExit, match="<!-- bench java -->"):
        replace_blocks(page, {"java": "text"})
