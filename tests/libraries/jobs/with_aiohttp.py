# SPDX-License-Identifier: MIT
import aiohttp

from libraries.web import URL, Fetch


class Get(Fetch):
    """fetch over HTTPS"""

    async def work(self):
        async with aiohttp.ClientSession() as session, session.get(URL) as response:
            return await response.read()
