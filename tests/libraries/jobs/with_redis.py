# SPDX-License-Identifier: MIT
import redis

from libraries.job import Job

VALUE = b"0123456789" * 100_000


class Cache(Job):
    servers = ("redis",)

    def work(self):
        self.client.set("page", VALUE)
        return self.client.getdel("page")

    def check(self, result):
        assert result == VALUE


class Tcp(Cache):
    """get and set over TCP"""

    client = redis.Redis()


class Socket(Cache):
    """get and set over a unix socket"""

    client = redis.Redis(unix_socket_path="/run/redis/redis.sock")
