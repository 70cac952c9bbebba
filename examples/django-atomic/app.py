# SPDX-License-Identifier: MIT
"""An order book with one deliberate flaw: it unpickles an upload in mid-transaction."""

import os
import pickle
import secrets
from pathlib import Path

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseForbidden, JsonResponse
from django.urls import path
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.http import require_GET, require_POST

import threadbox

DATA = Path(os.environ["DATA"])
SQLITE = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA / "orders.db"}

settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": SQLITE | {"ATOMIC_REQUESTS": True}},
    MIDDLEWARE=[f"{__name__}.RefusalPage"],
    ROOT_URLCONF=__name__,
    SECRET_KEY=secrets.token_hex(),
)


class RefusalPage(MiddlewareMixin):
    """Answers a refusal with 403, where Django would send 500."""

    def process_exception(self, _: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, PermissionError):
            return HttpResponseForbidden("stopped by the sandbox")
        return None


@require_POST
def order(request: HttpRequest, customer: str) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("insert into orders (customer) values (%s)", [customer])
        number = cursor.lastrowid
        item = str(pickle.loads(request.body))
        cursor.execute("update orders set item = %s where rowid = %s", [item, number])
    return HttpResponse("ordered")


@require_GET
def orders(_: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("select customer, item from orders")
        return JsonResponse(dict(cursor.fetchall()))


def create_table() -> None:
    with connection.cursor() as cursor:
        cursor.execute("create table if not exists orders (customer, item)")
    connection.close()


urlpatterns = [path("orders", orders), path("orders/<customer>", order)]
app = threadbox.wsgi(get_wsgi_application(), "", "Orders", write=[DATA], tmp=True)
create_table()
