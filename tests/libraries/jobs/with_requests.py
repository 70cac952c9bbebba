# SPDX-License-Identifier: MIT
from pathlib import Path

import requests

from libraries.web import HOST, URL, Fetch


class Get(Fetch):
    """fetch over HTTPS"""

    def work(self):
        return requests.get(URL).content


class OwnAuthority(Fetch):
    """trust a CA file of your own"""

    servers = ("https", "own_ca")

    def work(self):
        return requests.get(URL, verify="ca.pem").content


class Netrc(Fetch):
    """log in from `~/.netrc`"""

    def prepare(self):
        Path(".netrc").write_text(f"machine {HOST} login a password b\n")

    def work(self):
        return requests.get(URL + "me").text

    def check(self, result):
        assert result == "Basic YTpi"
