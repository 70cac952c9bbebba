# SPDX-License-Identifier: MIT
"""A login service with a deliberate flaw: it parses uploads with PyYAML's unsafe loader."""

import argparse
import secrets

import yaml
from flask import Flask, abort, request, session
from werkzeug.security import check_password_hash, generate_password_hash
from werkzeug.serving import make_server

import threadbox

app = Flask(__name__)
app.secret_key = secrets.token_bytes()
password_hashes: dict[str, str] = {}


@app.post("/register")
def register() -> str:
    profile = yaml.unsafe_load(request.files["profile"].read())
    password_hashes[profile["name"]] = generate_password_hash(profile["password"])
    return f"registered {profile['name']}"


@app.post("/login")
def login() -> str:
    name = request.form["name"]
    stored = password_hashes.get(name)
    if not stored or not check_password_hash(stored, request.form["password"]):
        abort(401)
    session["name"] = name
    return f"welcome {name}"


@app.post("/logout")
def logout() -> str:
    if "name" not in session:
        abort(401)
    return f"goodbye {session.pop('name')}"


@app.errorhandler(PermissionError)
def refuse(_: PermissionError) -> tuple[str, int]:
    return "stopped by the sandbox", 403


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-sandbox", action="store_true")
    confined = threadbox.wsgi(app, "", "Login service", tmp=True)
    served = app if parser.parse_args().no_sandbox else confined
    server = make_server("127.0.0.1", 0, served, threaded=True)
    print(f"http://127.0.0.1:{server.port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
