# SPDX-License-Identifier: MIT
"""threadbox.wsgi and threadbox.asgi: routes, bodies and start-up."""

import asyncio
import wsgiref.util

import flask
import pytest
import trio
from fastapi import FastAPI

import threadbox
from support.probe import can_read, holder
from threadbox import ArgumentError, Policy, PolicyError


def promises():
    return " ".join(sorted(threadbox.current().promises - {"threading"}))


ROUTES = {"/upload": "wpath id", "/upload/big/": "wpath", "/café": "unix", "/admin": ""}
PATHS = [
    ("/", "id net"),
    ("", "id net"),
    ("/uploads", "id net"),
    ("/Upload", "id net"),
    ("/upload", "id wpath"),
    ("/upload/", "id wpath"),
    ("/upload/a//.b", "id wpath"),
    ("/upload/big", "wpath"),
    ("/upload/bigger", "id wpath"),
    ("/café/menu", "unix"),
    ("//upload", "id"),
    ("//admin", ""),
    ("admin", ""),
    ("/admin\n", ""),
    ("/upload/../page", "id"),
    ("/page/../admin", ""),
]


def call_wsgi(app, path, **more):
    environ = {"PATH_INFO": path.encode().decode("latin-1"), **more}
    wsgiref.util.setup_testing_defaults(environ)
    return app(environ, lambda *_: None)


async def call_asgi(app, kind="http", **scope):
    sent = []

    async def receive():
        return {"type": f"{kind}.startup" if kind == "lifespan" else "http.request"}

    async def send(message):
        sent.append(message)

    await app(
        {"type": kind, "method": "GET", "query_string": b"", "headers": []} | scope, receive, send
    )
    return sent


async def sends_promises(scope, receive, send):
    await send(promises())


def test_a_request_gets_the_policy_of_its_longest_prefix():
    wsgi = threadbox.wsgi(lambda *_: [promises()], "net id", routes=ROUTES)
    asgi = threadbox.asgi(sends_promises, "net id", routes=ROUTES)
    assert [(path, *call_wsgi(wsgi, path)) for path, _ in PATHS] == PATHS
    assert [(path, *asyncio.run(call_asgi(asgi, path=path))) for path, _ in PATHS] == PATHS


@pytest.mark.parametrize("path", ["/admin", "//admin", "///admin"])
def test_no_spelling_reaches_a_flask_view_with_more_than_its_routes_rights(path):
    app = flask.Flask(__name__)
    app.get("/admin")(lambda: str(can_read()))
    confined = threadbox.wsgi(app, "rpath", routes={"/admin": ""})
    assert list(call_wsgi(confined, path, SCRIPT_NAME="/site")) == [b"False"]


@pytest.mark.parametrize(
    ("own_root", "scope"),
    [
        ("", {"path": "/api/admin", "root_path": "/api"}),
        ("", {"path": "/admin", "root_path": "/a"}),
        ("/api", {"path": "/api/admin"}),
        ("/api", {"path": "/admin"}),
    ],
)
def test_no_spelling_reaches_a_fastapi_route_with_more_than_its_rights(own_root, scope):
    app = FastAPI(root_path=own_root)
    app.get("/admin")(lambda: {"can read": can_read()})
    confined = threadbox.asgi(app, "rpath", routes={"/admin": ""})
    assert asyncio.run(call_asgi(confined, **scope))[-1]["body"] == b'{"can read":false}'


def test_a_sandbox_is_named_after_its_policy_or_its_route():
    routes = {"/named": Policy("", "Reports"), "/plain": Policy("")}
    app = threadbox.wsgi(lambda *_: [holder()], "", routes=routes)
    assert [call_wsgi(app, path)[0] for path in ("/", *routes)] == ["wsgi", "Reports", "/plain"]


def test_a_wsgi_body_whose_first_part_fails_is_closed_confined():
    seen = []

    class Body:
        def __iter__(self):
            raise KeyError("first part")

        def close(self):
            seen.append(holder())

    with pytest.raises(KeyError, match="first part"):
        call_wsgi(threadbox.wsgi(lambda *_: Body(), ""), "/")
    assert seen == ["wsgi"]


def test_a_wsgi_body_is_iterated_and_closed_confined():
    seen = []

    class Body:
        def __iter__(self):
            return iter([holder(), *(holder() for _ in "a")])

        def close(self):
            seen.append(holder())

    body = call_wsgi(threadbox.wsgi(lambda *_: Body(), ""), "/")
    seen += [(part, holder()) for part in body]
    body.close()
    assert seen == [("wsgi", None), ("wsgi", None), "wsgi"]


def test_a_server_gets_its_own_file_wrapper_back():
    with open(__file__, "rb") as file:
        wrapper = wsgiref.util.FileWrapper(file)
        wrapper.close = holder
        body = call_wsgi(threadbox.wsgi(lambda *_: wrapper, ""), "/")
        assert (body is wrapper, body.close()) == (True, "wsgi")


def test_the_servers_half_of_an_asgi_call_is_not_confined(run):
    seen = {}

    async def receive():
        await asyncio.sleep(0)
        seen["receive"] = holder()

    async def send(_):
        seen["send"] = holder()

    async def app(scope, receive, send):
        await asyncio.create_task(receive())
        await send({})
        seen["app"], seen["extensions"] = holder(), list(scope["extensions"])

    scope = {
        "type": "websocket",
        "path": "/",
        "extensions": {"http.response.pathsend": {}, "tls": {}},
    }
    run(threadbox.asgi(app, "")(scope, receive, send))
    assert seen == {"receive": None, "send": None, "app": "asgi", "extensions": ["tls"]}


def test_start_up_is_not_confined_and_fails_on_a_loop_that_cannot_be_followed(run):
    async def app(scope, receive, send):
        await send(holder())

    confined = threadbox.asgi(app, "")
    assert run(call_asgi(confined, "lifespan")) == [None]
    [failure] = trio.run(call_asgi, confined, "lifespan")
    assert failure["type"] == "lifespan.startup.failed"
    assert "asyncio or uvloop" in failure["message"]


@pytest.mark.parametrize("middleware", [threadbox.wsgi, threadbox.asgi])
@pytest.mark.parametrize(
    ("routes", "error", "cure"),
    [
        ({"upload": ""}, PolicyError, "start it with /"),
        ({"": ""}, PolicyError, "start it with /"),
        ({"/upload/*": ""}, PolicyError, "no wildcards"),
        ({"/user/<id>": ""}, PolicyError, "no wildcards"),
        ({"/user/{id}": ""}, PolicyError, "no wildcards"),
        ({"/a//b": ""}, PolicyError, "remove its empty"),
        ({"/a/../b": ""}, PolicyError, "remove its empty"),
        ({"/a?b=1": ""}, PolicyError, "without its query"),
        ({"/caf%C3%A9": ""}, PolicyError, "without percent-encoding"),
        ({"/a\n": ""}, PolicyError, "control characters"),
        ({"/a": "", "/a/": ""}, PolicyError, "keep one"),
        ({"/a": "rpth"}, PolicyError, "rpth"),
        ({b"/a": ""}, ArgumentError, "must be a string"),
        ({"/a": {"read": "/"}}, ArgumentError, "needs a Policy"),
        ([("/a", "")], ArgumentError, "must map path prefixes"),
    ],
)
def test_a_bad_route_is_an_error_at_start_up(middleware, routes, error, cure):
    with pytest.raises(error, match=cure):
        middleware(sends_promises, "", routes=routes)
