# SPDX-License-Identifier: MIT
import yaml

from libraries.job import Job

SETTINGS = {f"service{n}": {"port": n, "tags": ["é", None]} for n in range(200)}


class RoundTrip(Job):
    """load and dump text"""

    def work(self):
        return yaml.safe_load(yaml.safe_dump(SETTINGS))

    def check(self, result):
        assert result == SETTINGS
