# SPDX-License-Identifier: MIT
import httpx

from libraries.web import URL, Fetch


class Get(Fetch):
    """fetch over HTTPS"""

    def work(self):
        return httpx.get(URL).content


class AsyncGet(Fetch):
    """fetch with `AsyncClient`"""

    async def work(self):
        async with httpx.AsyncClient() as client:
            return (await client.get(URL)).content
