# SPDX-License-Identifier: MIT
"""Correct programs, doing what libc or a library does for them, are not killed."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from support import ROOT, free_port, serve


def assert_prints(result, text):
    assert (result.stdout, result.log) == (text + "\n", []), result


@pytest.mark.parametrize("hosts", ["127.0.0.1 localhost\n::1 localhost\n", ""])
def test_a_bind_rule_is_enough_for_http_server(tmp_path, hosts, kernel_log):
    """Without its own name in /etc/hosts, the server asks DNS for it."""
    (tmp_path / "hosts").write_text(hosts)
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    port = free_port()
    script = 'for f in hosts resolv.conf; do mount --bind $f /etc/$f; done; exec "$@"'
    tbctl = ["tbctl", "run", "-p", "rpath threading", "--bind", f"*:{port}"]
    argv = [
        "unshare",
        "-m",
        "sh",
        "-ec",
        script,
        "sh",
        *tbctl,
        sys.executable,
        "-Bm",
        "http.server",
    ]
    with serve([*argv, port], port, cwd=tmp_path) as server:
        assert urlopen(f"http://127.0.0.1:{port}/hosts").read().decode() == hosts
        server.send_signal(signal.SIGTERM)
    assert [line for line in kernel_log.lines() if "denied" in line] == []


def test_a_client_may_look_up_a_name_that_has_other_addresses(app):
    body = "return len(socket.getaddrinfo(None, 5432, type=socket.SOCK_STREAM))"
    assert_prints(app.call("", "import socket", body, connect="127.0.0.1:5432"), "2")


SSSD = """
    import os, pwd, socket, struct, threading
    os.makedirs("/var/lib/sss/pipes")
    server = socket.create_server("/var/lib/sss/pipes/nss", family=socket.AF_UNIX)

    def answer():
        # The first request asks for the protocol's version, and the rest find no user.
        client, _ = server.accept()
        while request := client.recv(16, socket.MSG_WAITALL):
            size, command = struct.unpack("II", request[:8])
            client.recv(size - 16, socket.MSG_WAITALL)
            body = struct.pack("I", 1) if command == 1 else bytes(8)
            client.sendall(struct.pack("IIII", 16 + len(body), command, 0, 0) + body)

    threading.Thread(target=answer, daemon=True).start()
"""


@pytest.mark.parametrize("connected", [False, True])
def test_looking_up_a_user_on_a_host_with_sssd(app, connected):
    switch = app.write("nsswitch.conf", "passwd: sss files\n")
    [library] = (ROOT / "build/tests/nss-sss").rglob("libnss_sss.so.2")
    script = 'mount --bind "$0" /etc/nsswitch.conf; mount -t tmpfs none /var/lib; exec "$@"'
    path = f"LD_LIBRARY_PATH={library.parent}"
    app.launcher = ["unshare", "-m", "sh", "-ec", script, switch, "env", path]
    setup = SSSD + ("    pwd.getpwuid(0)" if connected else "")
    # libnss_sss keeps a connection for each thread, so a scope is what meets an earlier one.
    source = f"""{setup}
    import threadbox
    with threadbox.scope("rpath"):
        print(pwd.getpwnam("daemon").pw_uid, "libnss_sss" in open("/proc/self/maps").read())
    """
    assert_prints(app.run(source), "1 True")


@pytest.mark.parametrize("by", ["variable", "prefix"])
def test_time_zones_outside_the_system_directory(app, tmp_path, by):
    zones = tmp_path / "conda/share/zoneinfo"
    zones.mkdir(parents=True)
    for name, zone in {"UTC": "UTC", "Elsewhere": "Asia/Tokyo"}.items():
        shutil.copy(Path("/usr/share/zoneinfo", zone), zones / name)
    if by == "variable":
        app.launcher, setup = ["env", f"PYTHONTZPATH={zones}"], ""
    else:
        # This is what conda's Python is built with.
        setup = f"""import sys, sysconfig
        sysconfig.get_config_vars()["TZPATH"], sys.base_prefix = "{zones}", "{zones.parents[1]}"
        """.strip()
    source = f"""
        {setup}
        import datetime, threadbox
        threadbox.permissions("")
        from zoneinfo import ZoneInfo
        print(ZoneInfo("Elsewhere").utcoffset(datetime.datetime(2020, 1, 1)))
    """
    assert_prints(app.run(source), "9:00:00")


def test_a_zone_path_that_holds_no_zones_opens_nothing(app):
    app.launcher = ["env", "PYTHONTZPATH=/etc"]
    assert app.call("", "", "open('/etc/passwd')").killed


def test_pillow_overwrites_an_image_under_wpath(app):
    setup = "from PIL import Image; Image.new('RGB', (4, 4)).save('a.png')"
    assert_prints(app.call("wpath", setup, "Image.new('RGB', (8, 8)).save('a.png')"), "None")
    assert (app.directory / "a.png").read_bytes()[16:20] == (8).to_bytes(4)


@pytest.mark.parametrize("stream", ["file", "terminal"])
def test_a_script_reopens_its_standard_error(tmp_path, stream):
    if stream == "file":
        writer = os.open(tmp_path / "log", os.O_WRONLY | os.O_CREAT)
        reader = os.open(tmp_path / "log", os.O_RDONLY)
    else:
        reader, writer = os.openpty()
    argv = ["tbctl", "run", "sh", "-c", "echo hi >/dev/stderr"]
    assert subprocess.run(argv, stderr=writer, check=False).returncode == 0
    assert os.read(reader, 100).strip() == b"hi"
    os.close(reader)
    os.close(writer)
