# SPDX-License-Identifier: MIT
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from support import ROOT
from support.host_user import USERS, User, products
from support.sites import Sites, enter_namespaces, mount


@pytest.fixture(scope="session")
def shelf():
    """A directory outside /tmp that every user can read, with mitmproxy and the tests' client."""
    assert os.environ.get("MITMPROXY_HOME"), "use `make test-proxy-compat` or `make test-proxy`"
    home = Path(os.environ["MITMPROXY_HOME"]).resolve()
    enter_namespaces()
    top = next(
        path
        for path in map(Path, ["/media", "/srv", "/mnt"])
        if path.is_dir() and not any(each.is_relative_to(path) for each in (ROOT, home))
    )
    mount("tmpfs", top, b"tmpfs", 0)
    top.chmod(0o755)
    for name in "bin", "mitmproxy":
        (top / name).mkdir()
    mount(home, top / "mitmproxy")
    # The installed script names its Python by a path that may be closed to other users.
    (top / "bin/mitmdump").write_text(f"#!{top}/mitmproxy/bin/python3\n")
    (top / "bin/mitmdump").chmod(0o755)
    shutil.copy(ROOT / "tests/proxy/client.py", top)
    return top


@pytest.fixture(scope="session")
def running_sites(shelf):
    return Sites(shelf)


@pytest.fixture
def sites(running_sites):
    running_sites.seen.clear()
    running_sites.addresses.clear()
    return running_sites


@pytest.fixture
def user(shelf, sites):
    """A user without privilege, who has mitmproxy and trusts the sites' CA."""
    path = f"{products()}:{shelf}/bin:/usr/bin:/bin"
    with tempfile.TemporaryDirectory(prefix="threadbox-home-") as home:
        environment = {"PATH": path, "SSL_CERT_FILE": str(sites.ca)}
        user = User(USERS[-1], Path(home).resolve(), environment=environment)
        user.make({})
        yield user


@pytest.fixture
def with_variables(user):
    return lambda **variables: replace(user, environment={**user.environment, **variables})
