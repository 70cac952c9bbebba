# SPDX-License-Identifier: MIT
from urllib.request import urlopen

from libraries.web import URL, Fetch


class Get(Fetch):
    """fetch over HTTPS"""

    def work(self):
        with urlopen(URL) as response:
            return response.read()
