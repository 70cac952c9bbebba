# SPDX-License-Identifier: MIT
"""The parts that are written against the interpreter's C interface."""

from . import _ffi

_ffi.lib.glue_export_scopes()
_ffi.lib.glue_export_holder()

Block = _ffi.Block
Holder = _ffi.Holder
call_in_scope = _ffi.call_in_scope
