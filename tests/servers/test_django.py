# SPDX-License-Identifier: MIT
"""A project from `django-admin startproject`, confined by one line in wsgi.py or asgi.py."""

import os
import sqlite3
import sys
from contextlib import closing

import pytest

from support import KernelLog, run
from support.probe import SECRET
from support.real_server import FIVE_MEGABYTES, GUNICORN, UVICORN, environment, refusals, running

SERVERS = {
    "gunicorn": f"{GUNICORN} shop.wsgi",
    "runserver": "manage.py runserver {port}",
    "uvicorn": f"{UVICORN} shop.asgi:application",
}
THE_LINE = 'application = threadbox.{}(application, "", "Shop", write=["data"], tmp=True)'
SETTINGS = {"DJANGO_SETTINGS_MODULE": "django_settings"}
PREPARE = """
from django.contrib.auth.models import User
from django.core.management import call_command
call_command("migrate")
User.objects.create_superuser("ada", password="engine")
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    (directory / "data").mkdir()
    made = run(["django-admin", "startproject", "shop", directory])
    assert made.status == 0, made
    prepare = [sys.executable, "manage.py", "shell", "-c", PREPARE]
    prepared = run(prepare, cwd=directory, env=environment(**SETTINGS))
    assert prepared.status == 0, prepared
    for kind in ("wsgi", "asgi"):
        with open(directory / f"shop/{kind}.py", "a") as module:
            print("import threadbox", THE_LINE.format(kind), sep="\n", file=module)
    return directory


@pytest.fixture(scope="module", params=SERVERS)
def site(request, project, tmp_path_factory):
    log = tmp_path_factory.mktemp("logs") / "shop.log"
    with (
        KernelLog() as kernel_log,
        running(SERVERS[request.param], project, SHOP_LOG=str(log), **SETTINGS) as site,
    ):
        site.name, site.logs = request.param, log.parent
        assert site.get("/").status_code == 404
        assert kernel_log.lines() == []
        yield site


def groups(site):
    with closing(sqlite3.connect(site.directory / "data/db.sqlite3")) as database:
        return {name for (name,) in database.execute("select name from auth_group")}


def test_an_administrator_logs_in_and_adds_a_group(site, kernel_log):
    def submit(path, cookies, **fields):
        fields["csrfmiddlewaretoken"] = cookies["csrftoken"]
        reply = site.post(path, data=fields, cookies=cookies)
        assert reply.status_code == 302
        return reply.cookies

    form = site.get("/admin/login/")
    session = submit("/admin/login/", form.cookies, username="ada", password="engine")
    submit("/admin/auth/group/add/", session, name=f"staff of {site.name}")
    assert f"staff of {site.name}" in site.request("GET", "/admin/", cookies=session).text
    assert kernel_log.lines() == []


def test_five_megabytes_go_each_way(site, kernel_log):
    stored = site.post("/upload", files={"file": (site.name, FIVE_MEGABYTES)})
    assert (stored.status_code, stored.text) == (200, site.name)
    assert site.get("/download", name=site.name).content == FIVE_MEGABYTES
    assert kernel_log.lines() == []


def test_a_failed_request_is_rolled_back(site, kernel_log):
    before = groups(site)
    assert site.get("/add_group", name="lost", fail="yes").status_code == 500
    assert site.get("/add_group", name=site.name).status_code == 200
    assert groups(site) == before | {site.name}
    assert kernel_log.lines() == []


def test_a_large_change_inside_a_savepoint_works(site, kernel_log):
    assert (site.get("/rewrite_group").status_code, kernel_log.lines()) == (200, [])


def test_the_log_rotates(site, kernel_log):
    assert site.get("/log").status_code == 200
    files = [file.read_text().splitlines() for file in site.logs.iterdir()]
    assert (len(files), sum(map(len, files))) == (10, 20)
    assert kernel_log.lines() == []


def test_a_path_that_leaves_the_data_is_refused(site, kernel_log):
    media = site.directory / "data/media"
    media.mkdir(exist_ok=True)
    assert site.get("/download", name=os.path.relpath(SECRET, media)).status_code == 403
    assert refusals(kernel_log) == [f"Shop {SECRET}"]


def test_streams_and_async_views_are_held(site, kernel_log):
    assert site.get("/stream").text == "Shop Shop "
    assert site.get("/asynchronous").json() == ["Shop", "Shop"]
    assert refusals(kernel_log) == [f"Shop {SECRET}"] * 4
