# SPDX-License-Identifier: MIT
import sqlite3
from contextlib import closing

from libraries.job import ROWS, Job


def connect():
    return closing(sqlite3.connect("data/shop.db"))


class Shop(Job):
    def prepare(self):
        with connect() as db, db:
            db.execute("create table orders (id, note)")
            # The notes outgrow SQLite's cache of 2 MB.
            db.executemany(
                "insert into orders values (?, ?)", ((n, f"{-n:300}") for n in range(ROWS))
            )


class Update(Shop):
    """query and update"""

    def work(self):
        with connect() as db, db:
            db.execute("update orders set note = 'paid' where id < 100")
            return db.execute("select count(*) from orders").fetchone()

    def check(self, result):
        assert result == (ROWS,)
        with connect() as db:
            assert db.execute("select count(*) from orders where note = 'paid'").fetchone() == (
                100,
            )


class Sort(Shop):
    """sort more than its cache holds"""

    def work(self):
        with connect() as db:
            return [note for (note,) in db.execute("select note from orders order by note")]

    def check(self, result):
        assert result == sorted(f"{-n:300}" for n in range(ROWS))
