# SPDX-License-Identifier: MIT
"""A document service with one deliberate flaw: it unpickles an upload."""

import hashlib
import os
import pickle
from pathlib import Path

from flask import Flask, request

import threadbox

DATA = Path(os.environ["DATA"])

service = Flask(__name__)


@service.put("/documents/<int:number>")
def store(number: int) -> str:
    (DATA / str(number)).write_bytes(request.get_data())
    return "stored"


@service.get("/documents/<int:number>")
def fetch(number: int) -> bytes:
    return (DATA / str(number)).read_bytes()


@service.post("/checksum")
def checksum() -> str:
    return hashlib.sha256(request.get_data()).hexdigest()


@service.post("/upload")
def upload() -> str:
    return f"received {pickle.loads(request.get_data())!r}"


@service.errorhandler(PermissionError)
def refuse(_: PermissionError) -> tuple[str, int]:
    return "stopped by the sandbox", 403


@service.errorhandler(FileNotFoundError)
def missing(_: FileNotFoundError) -> tuple[str, int]:
    return "not found", 404


documents = threadbox.Policy("", "Documents", write=[DATA])
app = threadbox.wsgi(service, "", "Service", routes={"/documents": documents})
