# SPDX-License-Identifier: MIT
import json
import pickle

import pytest

from support.web import GUNICORN, REFUSED, running_touch, serve_example

PROBES = """
from django.core.wsgi import get_wsgi_application
from django.db import transaction
from django.urls import path
from werkzeug.middleware.dispatcher import DispatcherMiddleware
import app as example

@transaction.non_atomic_requests
def autocommit(request, customer):
    return example.order(request, customer)

example.urlpatterns += [path("autocommit/<customer>", autocommit)]
app = DispatcherMiddleware(example.app, {"/unconfined": get_wsgi_application()})
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serve_example("django-atomic", GUNICORN, PROBES, tmp_path_factory.mktemp("app")) as it:
        yield it


def committed(client):
    status, text = client.ask("GET", "/orders")
    assert status == 200
    return json.loads(text)


def test_an_order_is_committed(client, kernel_log):
    item = "tea" * 50_000
    assert client.ask("POST", "/orders/ada", pickle.dumps(item)) == (200, "ordered")
    assert committed(client)["ada"] == item
    assert kernel_log.lines() == []


def test_a_violation_rolls_back(client, tmp_path, kernel_log):
    before = committed(client)
    assert client.ask("POST", "/orders/eve", running_touch(tmp_path / "ran")) == REFUSED
    assert committed(client) == before
    assert not (tmp_path / "ran").exists()
    lines = kernel_log.lines()
    assert lines
    assert all("proc promise: denied for Thread: Orders " in line for line in lines), lines
    assert client.ask("POST", "/orders/bob", pickle.dumps("jam")) == (200, "ordered")
    assert committed(client) == before | {"bob": "jam"}


def test_without_atomic_half_an_order_stays(client, tmp_path):
    assert client.ask("POST", "/autocommit/half", running_touch(tmp_path / "ran")) == REFUSED
    assert committed(client)["half"] is None


def test_the_upload_works_unconfined(client, tmp_path):
    upload = running_touch(tmp_path / "ran")
    assert client.ask("POST", "/unconfined/orders/mallory", upload) == (200, "ordered")
    assert (tmp_path / "ran").exists()
    assert "mallory" in committed(client)
