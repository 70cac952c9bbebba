# SPDX-License-Identifier: MIT
"""Uses threadbox in subinterpreters, as mod_wsgi does, and in the main one. Any backend."""

import _testcapi

USE = """
import gc, os, threadbox

@threadbox.sandbox_function("", on_violation="deny")
def is_confined():
    gc.collect()
    try:
        os.listdir("/var")
    except PermissionError:
        return True

assert is_confined() and os.listdir("/var")
try:
    with threadbox.scope("net"):
        assert threadbox.current().promises == {"net"}
        with threadbox.scope("rpath"):
            raise AssertionError("a scope was widened")
except threadbox.ThreadboxError:
    pass
"""

# The first import is in an interpreter that ends, and the others must not depend on it.
for _ in range(2):
    assert _testcapi.run_in_subinterp(USE) == 0
    exec(USE, {})
print("done")
