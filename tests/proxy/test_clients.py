# SPDX-License-Identifier: MIT
"""Real package managers and clients find the proxy and its CA, and cannot go around them."""

import io
import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.sites import ADDRESS

WHEEL = "tiny-1.0-py3-none-any.whl"
GO = Path(shutil.which("go") or "/usr/local/go/bin/go").resolve()
BY_HAND = ["-p", "rpath,proc,threading", "--on-violation", "deny", "--write", ".", "--tmp"]
SANDBOXES = pytest.mark.parametrize(
    "sandbox", [BY_HAND, ["--preset", "workspace"]], ids=["by-hand", "preset"]
)


def wheel():
    files = {
        "tiny.py": "",
        "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
        "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "tiny-1.0.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def npm_package(manifest):
    entry, text = tarfile.TarInfo("package/package.json"), json.dumps(manifest).encode()
    entry.size = len(text)
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(text))
    return data.getvalue()


@pytest.fixture
def index(sites):
    manifest = {"name": "@scope/tiny", "version": "1.0.0"}
    release = {**manifest, "dist": {"tarball": "https://files.index.test/tiny.tgz"}}
    listing = {**manifest, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
    link = f'<a href="https://files.index.test/{WHEEL}">{WHEEL}</a>'
    sites.pages |= {
        "/simple/tiny/": ("text/html", link.encode()),
        f"/{WHEEL}": ("application/zip", wheel()),
        "/npm/@scope%2ftiny": ("application/json", json.dumps(listing).encode()),
        "/tiny.tgz": ("application/gzip", npm_package(manifest)),
    }


@pytest.fixture
def project(user):
    user.make({"project/package.json": "{}"})
    return user.home / "project"


@SANDBOXES
@pytest.mark.parametrize("decrypts", [False, True], ids=["domain", "http"])
def test_pip_and_npm_install_by_name(user, sites, index, project, sandbox, decrypts):
    rules = ["--domain", "*.index.test", "--domain", "index.test"]
    if decrypts:
        rules += ["--http", "GET index.test/simple/*", "--http", "GET index.test/npm/@scope%2F*"]
    else:
        rules += [f"--env={name}={sites.ca}" for name in ("PIP_CERT", "npm_config_cafile")]
    script = """
        python3 -m pip install --disable-pip-version-check --no-cache-dir --target site \
            --index-url https://index.test/simple/ tiny &&
        npm install --fetch-retries 0 --no-audit --no-update-notifier --cache .npm \
            --registry https://index.test/npm/ @scope/tiny"""
    result = user.run("tbctl", "run", *sandbox, *rules, "sh", "-c", script, cwd=project)
    assert result.returncode == 0, result.stderr
    assert "the proxy" not in result.stderr
    assert (project / "site/tiny.py").exists()
    assert (project / "node_modules/@scope/tiny/package.json").exists()


def test_other_clients_find_the_proxy_and_the_ca(user, sites, project):
    manifest = (
        '[package]\nname="a"\nversion="1.0.0"\n[dependencies]\nb={git="https://index.test/c"}'
    )
    user.make({"project/Cargo.toml": manifest, "project/src/lib.rs": ""})
    script = f"""
        curl -s https://index.test/curl
        git ls-remote https://index.test/git
        CARGO_NET_RETRY=0 cargo fetch
        GOPROXY=https://index.test GOSUMDB=off {GO} \
            mod download go.test/a@v1.0.0
        python3 -c 'from pip._vendor import requests; requests.get("https://index.test/requests")'
    """
    flags = "--preset", "workspace", "--http", "GET index.test/*"
    result = user.run("tbctl", "run", *flags, "sh", "-c", script, cwd=project)
    reached = {line.split("/")[1] for line in sites.seen}
    assert reached == {"curl", "git", "c", "go.test", "requests"}, result.stderr


@SANDBOXES
def test_ignoring_the_variables_gains_nothing(user, sites, project, sandbox):
    script = f"""
        curl -s --noproxy '*' http://index.test/direct || echo refused
        curl -s --noproxy '*' http://{ADDRESS}/direct || echo refused
        curl -s http://index.test/proxied"""
    flags = *sandbox, "--domain", "index.test"
    result = user.run("tbctl", "run", *flags, "sh", "-c", script, cwd=project)
    assert result.stdout.split() == ["refused", "refused", "hello"], result.stderr
    assert sites.seen == ["GET index.test/proxied"]


def test_a_private_loopback_bypasses_the_proxy(user, project):
    source = """if True:
        import http.server as h, threading, urllib.request
        server = h.HTTPServer(("127.0.0.1", 8000), h.SimpleHTTPRequestHandler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(urllib.request.urlopen("http://localhost:8000/package.json").read().decode())"""
    flags = "--preset", "workspace", "--domain", "index.test"
    result = user.run("tbctl", "run", *flags, "python3", "-c", source, cwd=project)
    assert result.stdout == "{}\n", result.stderr


def test_the_callers_own_proxy_is_replaced_with_a_warning(with_variables):
    user = with_variables(https_proxy="http://name:secret@other.test:8080", no_proxy="*")
    flags = *BY_HAND, "--domain", "index.test"
    result = user.run("tbctl", "run", *flags, "curl", "-s", "https://index.test/")
    assert result.stdout == "hello"
    assert "connect directly, not through https_proxy" in result.stderr
    assert "secret" not in result.stderr
