# SPDX-License-Identifier: MIT
"""A response that a confined view returns does its later work in the view's sandbox."""

import pickle

import django
import django.conf
import django.http
import flask
import pytest
from aiohttp import test_utils, web
from django.template import engines
from django.template.response import SimpleTemplateResponse
from fastapi import BackgroundTasks, FastAPI
from fastapi.responses import FileResponse, StreamingResponse
from fastapi.testclient import TestClient

from support.probe import holder
from threadbox import confine

box = confine("", "box")


def stream():
    yield str(holder())


async def async_stream():
    yield str(holder())


@pytest.fixture
def public(tmp_path):
    (tmp_path / "secret").write_text("SECRET")
    (tmp_path / "public").mkdir()
    (tmp_path / "public/page").write_text("page")
    return tmp_path / "public"


def test_fastapi_opens_a_file_under_the_routes_rule(public):
    app = FastAPI()

    @app.get("/plain")
    @confine("", read=[public])
    def plain(name: str):
        return FileResponse(f"{public}/{name}")

    @app.get("/async")
    @confine("", read=[public])
    async def coroutine(name: str):
        return FileResponse(f"{public}/{name}")

    app.get("/unconfined")(lambda name: FileResponse(f"{public}/{name}"))
    with TestClient(app) as client:
        for route in ("/plain", "/async"):
            assert client.get(route, params={"name": "page"}).text == "page"
            with pytest.raises(PermissionError):
                client.get(route, params={"name": "../secret"})
        assert client.get("/unconfined", params={"name": "../secret"}).text == "SECRET"


def test_fastapi_streams_and_runs_background_tasks_confined():
    app, seen = FastAPI(), []
    app.get("/plain")(box(lambda: StreamingResponse(stream())))
    app.get("/async")(box(lambda: StreamingResponse(async_stream())))

    @app.get("/tasks")
    @box
    def add(tasks: BackgroundTasks):
        tasks.add_task(lambda: seen.append(holder()))

    with TestClient(app) as client:
        client.get("/tasks")
        assert [client.get("/plain").text, client.get("/async").text, *seen] == ["box"] * 3


def test_flask_streams_and_closes_confined():
    app, seen = flask.Flask(__name__), []

    @app.get("/response")
    @box
    def response():
        made = flask.Response(flask.stream_with_context(stream()))
        made.call_on_close(lambda: seen.append(holder()))
        return made, 201

    app.get("/generator")(box(lambda: (stream(), 201)))
    for path in ("/response", "/generator"):
        with app.test_client().get(path) as reply:
            assert (reply.status_code, reply.text) == (201, "box")
    assert seen == ["box"]


@pytest.fixture(scope="module")
def django_settings():
    backend = "django.template.backends.django.DjangoTemplates"
    django.conf.settings.configure(TEMPLATES=[{"BACKEND": backend}])
    django.setup()


def test_django_streams_and_closes_confined(django_settings, run):
    closed = []

    def unfinished():
        try:
            yield from stream()
        finally:
            closed.append(holder())

    async def read(response):
        return [part async for part in response]

    response = box(lambda: django.http.StreamingHttpResponse(unfinished()))()
    assert next(iter(response)) == b"box"
    response.close()
    assert closed == ["box"]
    assert run(read(box(lambda: django.http.StreamingHttpResponse(async_stream()))())) == [b"box"]


def test_django_renders_confined_and_can_still_cache_the_page(django_settings):
    template = engines["django"].from_string("{{ holder }}")
    response = box(lambda: SimpleTemplateResponse(template, {"holder": holder}))()
    assert pickle.loads(pickle.dumps(response.render())).content == b"box"
    assert SimpleTemplateResponse(template, {"holder": holder}).render().content == b"None"


def test_aiohttp_opens_a_file_under_the_handlers_rule(public, run):
    @confine("", read=[public])
    async def download(request):
        return web.FileResponse(f"{public}/{request.query['name']}")

    async def main():
        app = web.Application()
        app.router.add_get("/", download)
        async with test_utils.TestClient(test_utils.TestServer(app)) as client:
            names = ("page", "../secret")
            return [(await client.get("/", params={"name": name})).status for name in names]

    assert run(main()) == [200, 403]
