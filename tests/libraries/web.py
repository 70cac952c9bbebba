# SPDX-License-Identifier: MIT
"""What the HTTPS server and the jobs of the HTTP clients agree on."""

from libraries.job import Job

HOST = "api.test"
URL = f"https://{HOST}/"
BODY = b"0123456789" * 200_000


class Fetch(Job):
    servers = ("https",)

    def check(self, result):
        assert result == BODY
