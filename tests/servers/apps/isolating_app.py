# SPDX-License-Identifier: MIT
"""A Flask application whose functions fail in each way that isolate has to survive."""

import ctypes
import os
import pickle

from flask import Flask, request

from threadbox import IsolationError, isolate

app = Flask(__name__)


class Payload:
    def __reduce__(self):
        return os.system, ("touch owned",)


@isolate("")
def crash():
    ctypes.string_at(8)


@isolate("", timeout=1)
def loop():
    while True:
        pass


@isolate("", memory="32M")
def eat():
    hoard = []
    while len(hoard) < 512:
        hoard.append(b"x" * (1 << 20))
    while True:
        pass


@isolate("")
def return_payload():
    return Payload()


@isolate("")
def load_payload():
    return pickle.loads(pickle.dumps(Payload()))


@isolate("")
def reverse(data):
    return data[::-1]


@app.get("/<name>")
def fail(name):
    try:
        return {"result": globals()[name]()}
    except IsolationError as error:
        return {"outcome": error.outcome, "message": str(error), "server": os.getpid()}, 422


@app.post("/")
def work():
    return reverse(request.get_data()), {"Server-Pid": os.getpid()}
