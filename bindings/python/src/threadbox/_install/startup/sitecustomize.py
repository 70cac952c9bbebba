# SPDX-License-Identifier: MIT
"""Python runs this as it starts, if a parent's install() has put this folder on PYTHONPATH."""

import importlib
import os
import sys
import traceback

HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]

# Another environment has other packages, and perhaps no threadbox.
if os.environ.get("THREADBOX_INSTALLED_FOR") == f"{sys.prefix} {sys.hexversion}":
    try:
        importlib.import_module("threadbox._install").install_for_parent()
    except BaseException:
        # Python would print the error, and then run the program unconfined.
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(125)

# This module has hidden any other of the same name.
_own = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)
except ModuleNotFoundError as error:
    if error.name != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _own)
