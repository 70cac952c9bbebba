# SPDX-License-Identifier: MIT
"""Views beside the admin's. None of them knows of the sandbox."""

import asyncio
import logging

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse, HttpResponse, JsonResponse, StreamingHttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from shop.urls import urlpatterns

from support.probe import holder


@csrf_exempt
def upload(request):
    file = request.FILES["file"]
    return HttpResponse(default_storage.save(file.name, file))


def download(request):
    try:
        return FileResponse(open(f"{settings.MEDIA_ROOT}/{request.GET['name']}", "rb"))
    except PermissionError:
        return HttpResponse(status=403)


def add_group(request):
    Group.objects.create(name=request.GET["name"])
    if "fail" in request.GET:
        raise ValueError("this request is rolled back")
    return HttpResponse()


def rewrite_group(request):
    """SQLite moves a savepoint's journal to a temporary file once it outgrows 64 kB."""
    group = Group.objects.create(name="a" * 500_000)
    with transaction.atomic():
        Group.objects.filter(pk=group.pk).update(name="b" * 500_000)
    group.delete()
    return HttpResponse()


def log(request):
    for number in range(20):
        logging.getLogger("shop").info("line %02d %s", number, "x" * 30)
    return HttpResponse()


def stream(request):
    return StreamingHttpResponse(f"{holder()} " for _ in range(2))


@transaction.non_atomic_requests
async def asynchronous(request):
    await Group.objects.acount()
    return JsonResponse([holder(), await asyncio.to_thread(holder)], safe=False)


VIEWS = (upload, download, add_group, rewrite_group, log, stream, asynchronous)
urlpatterns += [path(view.__name__, view) for view in VIEWS]
