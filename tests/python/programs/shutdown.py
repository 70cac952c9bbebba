# SPDX-License-Identifier: MIT
"""Makes a sandboxed call at the stage of shutdown that the argument names. Any backend."""

import atexit
import os
import sys
import time

import threadbox


class Report:
    @threadbox.sandbox_function("wpath", on_violation="deny")
    def close(self, listdir=os.listdir):
        try:
            listdir("/var")
        except PermissionError:
            return b"confined"
        return b"unconfined"

    # The last finalizers run when modules are empty, so this takes nothing from one.
    def __del__(self, write=os.write, refusal=threadbox.ThreadboxError):
        try:
            write(1, self.close())
        except refusal as error:
            write(1, b"refused" if "shutting down" in str(error) else repr(error).encode())


def rows(report):
    yield


stage = sys.argv[1]
if stage == "global":
    report = Report()
elif stage == "cycle":
    report = Report()
    report.me = report
    del report
elif stage == "generator":
    pending = rows(Report())
    next(pending)
elif stage == "emptied":
    time.kept_until_exit = Report()
elif stage == "atexit":
    atexit.register([Report()].clear)
