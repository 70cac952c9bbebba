# SPDX-License-Identifier: MIT
"""An order book with one deliberate flaw: it unpickles an upload in mid-transaction."""

import os
import pickle
import secrets
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseForbidden, JsonResponse
from django.urls import path
from django.views.decorators.http import require_GET, require_POST

from threadbox import scope

DATA = Path(os.environ["DATA"])

settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA / "orders.db"}},
    MIDDLEWARE=[f"{__name__}.SandboxMiddleware"],
    ROOT_URLCONF=__name__,
    SECRET_KEY=secrets.token_hex(),
)


class SandboxMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # Django reads the socket on first use, which inside a view would need `net`.
        _ = request.body
        return self.get_response(request)

    def process_exception(self, _: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, PermissionError):
            return HttpResponseForbidden("stopped by the sandbox")
        return None


@require_POST
@transaction.atomic
@scope("", "Order", write=[DATA], on_violation="deny")
def order(request: HttpRequest, customer: str) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("insert into orders (customer) values (%s)", [customer])
        number = cursor.lastrowid
        item = str(pickle.loads(request.body))
        cursor.execute("update orders set item = %s where rowid = %s", [item, number])
    return HttpResponse("ordered")


@require_GET
@transaction.atomic
@scope("", "Orders", read=[DATA], on_violation="deny")
def orders(_: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("select customer, item from orders")
        return JsonResponse(dict(cursor.fetchall()))


def create_table() -> None:
    with connection.cursor() as cursor:
        cursor.execute("create table if not exists orders (customer, item)")
    connection.close()


urlpatterns = [path("orders", orders), path("orders/<customer>", order)]
app = get_wsgi_application()
create_table()
