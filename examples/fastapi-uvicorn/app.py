# SPDX-License-Identifier: MIT
"""A document service with two deliberate flaws: it unpickles uploads, and trusts a file name."""

import asyncio
import os
import pickle
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, PlainTextResponse

import threadbox

DATA = Path(os.environ["DATA"])

api = FastAPI(default_response_class=PlainTextResponse)


@api.put("/documents/{number}")
async def store(number: int, request: Request) -> str:
    text = str(pickle.loads(await request.body()))
    (DATA / str(number)).write_text(text)
    return "stored"


@api.get("/documents")
@threadbox.confine("", "Fetch", read=[DATA])
def fetch(name: str) -> FileResponse:
    return FileResponse(DATA / name)


@api.post("/preview")
@threadbox.confine("", "Preview")
async def preview(request: Request) -> str:
    return str(await asyncio.to_thread(pickle.loads, await request.body()))


@api.exception_handler(PermissionError)
async def refuse(_request: Request, _error: PermissionError) -> PlainTextResponse:
    return PlainTextResponse("stopped by the sandbox", 403)


app = threadbox.asgi(api, "", "Service", write=[DATA])
