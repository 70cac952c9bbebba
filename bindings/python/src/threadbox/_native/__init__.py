# SPDX-License-Identifier: MIT
"""The compiled parts: libthreadbox, what uses the interpreter's C interface, and tbctl."""

import os

from . import _ffi

# run() uses this copy, not the one on PATH, which may belong to another release.
TBCTL = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_bin", "tbctl")

_ffi.lib.glue_export_scopes()
_ffi.lib.glue_export_holder()

ffi = _ffi.ffi
lib = _ffi.lib
Block = _ffi.Block
Holder = _ffi.Holder
call_in_scope = _ffi.call_in_scope
