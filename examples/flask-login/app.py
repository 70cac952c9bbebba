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


def permissions(promises: str, name: str) -> None:
    """Lets the demo turn the sandbox off. A real program imports threadbox.permissions."""
    if app.config["SANDBOX"]:
        threadbox.permissions(promises, name)


@app.post("/register")
def register() -> str:
    permissions("net rpath", "Register module")
    profile = yaml.unsafe_load(request.files["profile"].read())
    password_hashes[profile["name"]] = generate_password_hash(profile["password"])
    return f"registered {profile['name']}"


@app.post("/login")
def login() -> str:
    permissions("net rpath", "Login module")
    name = request.form["name"]
    stored = password_hashes.get(name)
    if not stored or not check_password_hash(stored, request.form["password"]):
        abort(401)
    session["name"] = name
    return f"welcome {name}"


@app.post("/logout")
def logout() -> str:
    permissions("net rpath", "Logout module")
    if "name" not in session:
        abort(401)
    return f"goodbye {session.pop('name')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-sandbox", action="store_true")
    app.config["SANDBOX"] = not parser.parse_args().no_sandbox
    # This server starts a thread for each request, so one handler's promises never bind the next.
    server = make_server("127.0.0.1", 0, app, threaded=True)
    permissions("net rpath threading", "Main thread")
    print(f"http://127.0.0.1:{server.port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
