# SPDX-License-Identifier: MIT
from pathlib import Path

import psycopg

from libraries.job import ROWS, Job

QUERY = f"select generate_series(1, {ROWS})"


class Query(Job):
    servers = ("postgresql",)
    is_encrypted = True

    def work(self):
        with psycopg.connect(self.address) as db:
            return db.pgconn.ssl_in_use, db.execute(QUERY).fetchall()

    def check(self, result):
        assert result == (self.is_encrypted, [(n + 1,) for n in range(ROWS)])


class Tcp(Query):
    """query over TCP and TLS"""

    address = "postgresql://root:sesame@localhost/postgres"


class Async(Query):
    """query with `AsyncConnection`"""

    async def work(self):
        async with await psycopg.AsyncConnection.connect(Tcp.address) as db:
            return db.pgconn.ssl_in_use, await (await db.execute(QUERY)).fetchall()


class Socket(Query):
    """query over a unix socket"""

    address = "host=/run/postgresql dbname=postgres user=root"
    is_encrypted = False


class DefaultUser(Query):
    """do that without naming the user"""

    address = "host=/run/postgresql dbname=postgres"
    is_encrypted = False


class PasswordFile(Query):
    """log in from `~/.pgpass`"""

    address = "postgresql://root@localhost/postgres"

    def prepare(self):
        Path(".pgpass").write_text("*:*:*:root:sesame\n")
        Path(".pgpass").chmod(0o600)
