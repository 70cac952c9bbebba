# SPDX-License-Identifier: MIT
"""A document service with one deliberate flaw: it unpickles an upload."""

import hashlib
import os
import pickle
from pathlib import Path

from flask import Flask, request

from threadbox import scope

DATA = Path(os.environ["DATA"])

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 1 << 20


@app.before_request
def read_body() -> None:
    """Flask reads the socket on first use, which inside a handler would need `net`."""
    request.get_data()


@app.put("/documents/<int:number>")
@scope("wpath", "Store", on_violation="deny")
def store(number: int) -> str:
    (DATA / str(number)).write_bytes(request.get_data())
    return "stored"


@app.get("/documents/<int:number>")
@scope("rpath", "Fetch", on_violation="deny")
def fetch(number: int) -> bytes:
    return (DATA / str(number)).read_bytes()


@app.post("/checksum")
@scope("", "Checksum", on_violation="deny")
def checksum() -> str:
    return hashlib.sha256(request.get_data()).hexdigest()


@app.post("/upload")
@scope("", "Upload", on_violation="deny")
def upload() -> str:
    return f"received {pickle.loads(request.get_data())!r}"


@app.errorhandler(PermissionError)
def refuse(_: PermissionError) -> tuple[str, int]:
    return "stopped by the sandbox", 403


@app.errorhandler(FileNotFoundError)
def missing(_: FileNotFoundError) -> tuple[str, int]:
    return "not found", 404
