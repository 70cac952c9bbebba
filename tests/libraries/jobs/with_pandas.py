# SPDX-License-Identifier: MIT
from pathlib import Path

import pandas as pd

from libraries.job import ROWS, Job


class Summarize(Job):
    """read CSV, convert time zones, write CSV"""

    def prepare(self):
        Path("uploads/sales.csv").write_text("time,price\n" + "2020-01-01T00:00Z,2\n" * ROWS)

    def work(self):
        sales = pd.read_csv("uploads/sales.csv", parse_dates=["time"])
        hours = sales["time"].dt.tz_convert("Asia/Tokyo").dt.hour
        totals = sales.groupby(hours)[["price"]].sum()
        totals.to_csv("out/totals.csv")
        return repr(totals)

    def check(self, result):
        assert str(2 * ROWS) in result
        assert Path("out/totals.csv").read_text() == f"time,price\n9,{2 * ROWS}\n"


class Excel(Job):
    """write an Excel file"""

    def work(self):
        pd.DataFrame({"n": range(2000)}).to_excel("out/numbers.xlsx")

    def check(self, _):
        assert list(pd.read_excel("out/numbers.xlsx")["n"]) == list(range(2000))
