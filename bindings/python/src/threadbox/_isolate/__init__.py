# SPDX-License-Identifier: MIT
"""@isolate.

The caller (decorator, starting, call) sends each call to the function's template. That is a process
which forks a child for the call, and holds it to its limits. If the policy needs a supervisor or a
pid namespace, a keeper stands between the two.
"""

from .decorator import isolate

__all__ = ["isolate"]
