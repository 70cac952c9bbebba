# SPDX-License-Identifier: MIT
"""A notes service with two deliberate flaws: path traversal and request forgery."""

import argparse
import sqlite3
import urllib.request
from contextlib import closing
from pathlib import Path

from flask import Flask, Response, render_template, request, send_file

from threadbox import confine

TEMPLATES = Path(__file__).resolve().with_name("templates")


def create_app(data: Path, upstream: str) -> Flask:
    app = Flask(__name__)

    @app.route("/notes", methods=["GET", "POST"])
    @confine("", "Notes", read=[TEMPLATES], write=[data])
    def notes() -> str:
        with closing(sqlite3.connect(data / "notes.db")) as db, db:
            db.execute("create table if not exists notes (text)")
            if request.method == "POST":
                db.execute("insert into notes values (?)", [request.form["text"]])
            texts = [text for (text,) in db.execute("select text from notes")]
        return render_template("notes.html", notes=texts)

    @app.get("/attachment")
    @confine("", "Attachment", read=[data])
    def attachment() -> Response:
        return send_file(data / request.args["name"])

    @app.get("/preview")
    @confine("net", "Preview", block=["private"], connect=[upstream])
    def preview() -> bytes:
        with urllib.request.urlopen(request.args["url"]) as reply:
            return bytes(reply.read())

    @app.errorhandler(OSError)
    def refuse(error: OSError) -> tuple[str, int]:
        # urllib wraps the error that it met.
        if isinstance(getattr(error, "reason", error), PermissionError):
            return "stopped by the sandbox\n", 403
        return "not found\n", 404

    return app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory for notes and attachments")
    parser.add_argument(
        "upstream", help="HOST:PORT of the one private server that previews may reach"
    )
    parser.add_argument("--port", type=int, default=5000)
    arguments = parser.parse_args()
    create_app(arguments.data.resolve(), arguments.upstream).run("127.0.0.1", arguments.port)


if __name__ == "__main__":
    main()
