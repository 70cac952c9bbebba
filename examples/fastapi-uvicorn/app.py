# SPDX-License-Identifier: MIT
"""A document service with one deliberate flaw: it unpickles its uploads."""

import os
import pickle
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Request
from fastapi.responses import PlainTextResponse

from threadbox import scope

DATA = Path(os.environ["DATA"])

app = FastAPI(default_response_class=PlainTextResponse)


async def read_body(request: Request) -> bytes:
    return await request.body()


@app.put("/documents/{number}")
@scope("wpath", "Store", on_violation="deny")
async def store(number: int, request: Request) -> str:
    text = str(pickle.loads(await request.body()))
    (DATA / str(number)).write_text(text)
    return "stored"


@app.post("/documents/{number}/compare")
@scope("rpath", "Compare", on_violation="deny")
async def compare(number: int, request: Request) -> str:
    text = str(pickle.loads(await request.body()))
    return "same" if (DATA / str(number)).read_text() == text else "different"


@app.post("/preview")
@scope("", "Preview", on_violation="deny")
def preview(body: Annotated[bytes, Depends(read_body)]) -> str:
    return str(pickle.loads(body))


@app.exception_handler(PermissionError)
async def refuse(_request: Request, _error: PermissionError) -> PlainTextResponse:
    return PlainTextResponse("stopped by the sandbox", 403)


@app.exception_handler(FileNotFoundError)
async def missing(_request: Request, _error: FileNotFoundError) -> PlainTextResponse:
    return PlainTextResponse("not found", 404)
