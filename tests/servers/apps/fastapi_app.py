# SPDX-License-Identifier: MIT
"""Each way in which FastAPI runs an application's code. holder() names the sandbox in force."""

import asyncio
import hashlib
import os
import shutil
import ssl
import sys
import time
from typing import Annotated

import httpx
import requests
import rights
from fastapi import BackgroundTasks, Depends, FastAPI, Request, UploadFile, WebSocket
from fastapi.responses import FileResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles

import threadbox
from support.probe import async_holder, holder
from support.upstream import host

api = FastAPI()
api.mount("/static", StaticFiles(directory="files"))
# Code that runs after its response has gone records its sandbox here.
late = {}


@api.exception_handler(PermissionError)
async def refuse(request, error):
    return Response(status_code=403)


@api.get("/server")
async def server():
    protocols = "uvicorn.protocols.http."
    parsers = [name for name in sys.modules if name.startswith(protocols) and "_impl" in name]
    return [type(asyncio.get_running_loop()).__module__, *parsers]


@api.get("/late")
async def report_late():
    return late


@api.get("/sync")
def sync_route():
    return [holder()]


@api.get("/async")
async def async_route():
    tasks = asyncio.gather(async_holder(), asyncio.to_thread(holder))
    return [holder(), *await tasks, await asyncio.wait_for(async_holder(), 300)]


def sync_dependency():
    return holder()


def sync_resource():
    yield holder()
    late["sync resource"] = holder()


async def async_resource():
    yield holder()
    late["async resource"] = holder()


@api.get("/dependencies")
async def dependencies(
    first: Annotated[object, Depends(sync_dependency)],
    second: Annotated[object, Depends(async_holder)],
    third: Annotated[object, Depends(sync_resource)],
    fourth: Annotated[object, Depends(async_resource)],
):
    return [first, second, third, fourth]


@api.get("/sync-stream")
def sync_stream():
    return StreamingResponse(f"{holder()} " for _ in range(2))


@api.get("/async-stream")
async def async_stream():
    return StreamingResponse(f"{await async_holder()} " for _ in range(2))


@api.get("/background")
def background(tasks: BackgroundTasks):
    async def async_task():
        late["async task"] = holder()

    tasks.add_task(lambda: late.update({"sync task": holder()}))
    tasks.add_task(async_task)


@api.post("/upload")
def upload(file: UploadFile):
    with open(f"files/{file.filename}", "wb") as stored:
        shutil.copyfileobj(file.file, stored)


@api.post("/digest")
async def digest(request: Request):
    return hashlib.sha256(await request.body()).hexdigest()


@api.get("/download")
async def download(name: str):
    return FileResponse(f"files/{name}")


@api.websocket("/socket")
async def socket(connection: WebSocket):
    await connection.accept()
    async for message in connection.iter_bytes():
        await connection.send_bytes(message)
        await connection.send_json([holder(), await asyncio.to_thread(holder)])


CERTIFICATE = os.path.abspath("certificate.pem")
client = httpx.AsyncClient(
    follow_redirects=True,
    timeout=None,
    limits=httpx.Limits(keepalive_expiry=None),
    verify=ssl.create_default_context(cafile=CERTIFICATE),
)
session = requests.Session()


async def fetch(library, url):
    try:
        if library == "httpx":
            return (await client.get(url)).text
        # The session reads the certificate for each connection, so it lies in a public directory.
        return (await asyncio.to_thread(session.get, url, verify=CERTIFICATE)).text
    except (httpx.TransportError, requests.RequestException, OSError) as error:
        return f"failed: {error!r}"


api.get("/preview")(fetch)
api.get("/preview/unconfined")(threadbox.trusted(fetch))


@api.get("/{colour}/sync")
def sync_visit(colour: str):
    with rights.visit(colour) as report:
        time.sleep(0.001)
    return report


@api.get("/{colour}/async")
async def async_visit(colour: str):
    with rights.visit(colour) as report:
        await asyncio.sleep(0.001)
    return report


api.get("/{colour}/hold")(rights.hold)

preview = threadbox.Policy(
    "net", "Preview", read=[CERTIFICATE], block=["private"], connect=[f"{host('permitted.test')}:*"]
)
routes = rights.ROUTES | {"/preview": preview}
app = threadbox.asgi(api, "", "Site", write=["files"], tmp=True, routes=routes)
