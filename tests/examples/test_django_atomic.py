# SPDX-License-Identifier: MIT
import json
import pickle

import pytest

from support.web import GUNICORN, REFUSED, running_touch, serve_example

PROBES = """
import inspect
from django.db import connection, transaction
from django.urls import path
from app import app, order, orders, urlpatterns

@transaction.atomic
def rehearse(request):
    with connection.cursor() as cursor:
        cursor.execute("insert into orders values ('caller', 'uncommitted')")
    order(request, "view")
    request.method = "GET"
    seen = orders(request)
    transaction.set_rollback(True)
    return seen

urlpatterns += [
    path("rehearse", rehearse),
    path("unconfined/<customer>", transaction.atomic(inspect.unwrap(order))),
    path("autocommit/<customer>", order.__wrapped__.__wrapped__),
]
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


def test_views_run_in_the_callers_transaction(client, kernel_log):
    before = committed(client)
    status, seen = client.ask("POST", "/rehearse", pickle.dumps("tea"))
    assert status == 200
    assert json.loads(seen) == before | {"caller": "uncommitted", "view": "tea"}
    assert committed(client) == before
    assert kernel_log.lines() == []


def test_a_violation_rolls_back(client, tmp_path, kernel_log):
    before = committed(client)
    assert client.ask("POST", "/orders/eve", running_touch(tmp_path / "ran")) == REFUSED
    assert committed(client) == before
    assert not (tmp_path / "ran").exists()
    lines = kernel_log.lines()
    assert lines
    assert all("proc promise: denied for Thread: Order " in line for line in lines), lines
    assert client.ask("POST", "/orders/bob", pickle.dumps("jam")) == (200, "ordered")
    assert committed(client) == before | {"bob": "jam"}


def test_without_atomic_half_an_order_stays(client, tmp_path):
    assert client.ask("POST", "/autocommit/half", running_touch(tmp_path / "ran")) == REFUSED
    assert committed(client)["half"] is None


def test_the_upload_works_unconfined(client, tmp_path):
    upload = running_touch(tmp_path / "ran")
    assert client.ask("POST", "/unconfined/mallory", upload) == (200, "ordered")
    assert (tmp_path / "ran").exists()
    assert "mallory" in committed(client)
