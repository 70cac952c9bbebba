# SPDX-License-Identifier: MIT
"""Tasks under confine. REDIS is the address of the broker, which also keeps the results."""

import os

import numpy
from celery import Celery

from support.probe import holder
from threadbox import confine

REDIS = os.environ["REDIS"]

app = Celery(broker=f"redis://{REDIS}", backend=f"redis://{REDIS}")


@app.task(bind=True)
@confine("", "Job")
def held(self, word):
    return {"id": self.request.id, "word": word, "holder": holder(), "pid": os.getpid()}


@app.task
def unconfined():
    return holder()


@app.task
@confine("", "Reader")
def read(path):
    with open(path) as file:
        return file.read()


@app.task
@confine("", "Arithmetic")
def square(size):
    """OpenBLAS starts its threads again after the pool's fork."""
    ones = numpy.ones((size, size))
    return float((ones @ ones).sum())


@app.task(bind=True)
@confine("", "Retrying", connect=[REDIS])
def second_try(self):
    if not self.request.retries:
        raise self.retry(countdown=0)
    self.update_state(state="PROGRESS")
    return [self.request.retries, holder()]
