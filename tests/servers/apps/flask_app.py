# SPDX-License-Identifier: MIT
"""Each way in which Flask runs an application's code. holder() names the sandbox in force."""

import functools
import logging.handlers
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import requests
import rights
from flask import Flask, Response, render_template, request, send_file

import threadbox
from support.probe import holder
from support.upstream import host

app = Flask(__name__, root_path=os.getcwd())
handler = logging.handlers.RotatingFileHandler("logs/site.log", maxBytes=100, backupCount=99)
log = logging.getLogger("site")
log.addHandler(handler)
session = requests.Session()
# Code that runs after its response has gone records its sandbox here.
late = []


@app.errorhandler(PermissionError)
@app.errorhandler(requests.ConnectionError)
def refuse(error):
    return "", 403


@app.get("/")
def page():
    return render_template("page.html", name="Ada")


@app.post("/upload")
def upload():
    request.files["file"].save(f"files/{request.files['file'].filename}")
    return ""


@app.get("/download")
def download():
    return send_file(f"files/{request.args['name']}")


@app.get("/log")
def write_log():
    for number in range(20):
        log.warning("line %02d %s", number, "x" * 30)
    return ""


@app.get("/stream")
def stream():
    response = Response(f"{holder()} " for _ in range(2))
    response.call_on_close(lambda: late.append(holder()))
    return response


@app.get("/late")
def report_late():
    return late


@functools.cache
def pool():
    """With --preload, a pool that was made before gevent's patching would block the hub."""
    return ThreadPoolExecutor(1)


@app.get("/jobs")
def jobs():
    """The pool is shared, so its thread must not keep the sandbox of the job that started it."""
    seen = [pool().submit(holder).result(), ask_pool_unconfined()]
    if gevent := sys.modules.get("gevent"):
        seen += [gevent.spawn(holder).get(), gevent.get_hub().threadpool.apply(holder)]
    return seen


@threadbox.trusted
def ask_pool_unconfined():
    return pool().submit(holder).result()


def fetch():
    return session.get(request.args["url"]).text


app.get("/preview")(fetch)
app.get("/preview/unconfined", endpoint="unconfined")(threadbox.trusted(fetch))


@app.get("/<colour>/sync")
def visit(colour):
    with rights.visit(colour) as report:
        time.sleep(0.02)
    return report


app.get("/<colour>/hold")(rights.hold)

preview = threadbox.Policy(
    "net", "Preview", block=["private"], connect=[f"{host('permitted.test')}:*"]
)
routes = rights.ROUTES | {"/preview": preview}
app.wsgi_app = threadbox.wsgi(
    app.wsgi_app, "", "Site", read=["templates"], write=["files"], tmp=True, routes=routes
)
