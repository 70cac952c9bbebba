# SPDX-License-Identifier: MIT
"""Carries a confinement into the tasks, threads, pools and responses of each library.

There is one module for each library. It is loaded, and wraps the library, only once the program has
both imported that library and confined something.
"""

import functools

import wrapt

from .._violations.log import log_violations
from .._workers import prepare_workers

# Each entry is a module to wait for, and the function here that is then called with it.
ADAPTERS = {
    "aiohttp.web_response": "for_aiohttp:follow",
    "anyio._backends._asyncio": "for_anyio:follow",
    "anyio.to_process": "for_anyio:follow_processes",
    "asgiref.current_thread_executor": "for_asgiref:follow",
    "asyncio": "for_asyncio:follow",
    "concurrent.futures": "for_futures:follow",
    "concurrent.futures.interpreter": "refused:refuse_interpreters",
    "concurrent.futures.process": "for_futures:follow_processes",
    "concurrent.futures.thread": "for_futures:follow_threads",
    "django.http.response": "for_django:follow",
    "django.template.response": "for_django:follow_templates",
    "eventlet.patcher": "refused:refuse_eventlet",
    "gevent": "for_gevent:follow",
    "gevent.baseserver": "for_gevent:follow_servers",
    "gevent.threadpool": "for_gevent:follow_threads",
    "greenlet": "for_greenlet:follow",
    "logging": "for_logging:follow",
    "multiprocessing.context": "for_multiprocessing:follow",
    "multiprocessing.pool": "for_multiprocessing:follow_pools",
    "signal": "for_signal:follow",
    "starlette.background": "for_starlette:follow_tasks",
    "starlette.responses": "for_starlette:follow",
    "threading": "for_threading:follow",
    "trio": "refused:refuse_trio",
    "uvicorn.protocols.http.httptools_impl": "for_uvicorn:follow",
    "uvloop": "for_uvloop:follow",
    "werkzeug.wrappers.response": "for_werkzeug:follow",
}
# With workers a call changes threads, so these libraries' records of a thread have to go along.
WORKER_ADAPTERS = {
    "anyio._core._eventloop": "luggage.of_anyio:pack",
    "asgiref.sync": "luggage.of_asgiref:pack",
    "asyncio": "luggage.of_asyncio:pack",
    "celery._state": "luggage.of_celery:pack",
    "django.db.backends.base.base": "luggage.of_django:pack",
    "gevent": "refused:refuse_gevent",
    "importlib._bootstrap": "luggage.of_importlib:pack",
    "os": "luggage.of_os:pack",
    "signal": "luggage.of_signal:pack",
    "uvloop": "luggage.of_uvloop:pack",
}
# A greenlet never leaves its thread, so on a worker it has that worker's sandbox for good.
STEP_ADAPTERS = ("for_gevent", "for_greenlet")


@functools.cache
def follow_libraries() -> None:
    log_violations()
    adapters = list(ADAPTERS.items())
    if prepare_workers():
        adapters = [each for each in adapters if not each[1].startswith(STEP_ADAPTERS)]
        adapters = [*WORKER_ADAPTERS.items(), *adapters]
    for module, adapter in adapters:
        wrapt.register_post_import_hook(f"{__name__}.{adapter}", module)
