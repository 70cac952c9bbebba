# SPDX-License-Identifier: MIT
"""The compiled parts: libthreadbox, what uses the interpreter's C interface, and tbctl."""

import gc
import os
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from typing import TYPE_CHECKING, BinaryIO

from . import _ffi

if TYPE_CHECKING:
    from . import _glue
else:
    # One file holds both modules, so the import system cannot find the second by its name.
    _loader = ExtensionFileLoader(f"{__name__}._glue", _ffi.__file__)
    _glue = _loader.create_module(ModuleSpec(_loader.name, _loader, origin=_loader.path))
    _loader.exec_module(_glue)

# run() uses this copy, not the one on PATH, which may belong to another release.
TBCTL = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_bin", "tbctl")

gc.callbacks.append(_glue.on_collection)

ffi = _ffi.ffi
lib = _ffi.lib
Block = _glue.Block
CARRIED = _glue.CARRIED
ConfinedIterable = _glue.ConfinedIterable
Gate = _glue.Gate
Holder = _glue.Holder
Layer = _glue.Layer
NativeCall = _glue.NativeCall
Stepper = _glue.Stepper
base_layers = _glue.base_layers
call_in_scope = _glue.call_in_scope
current_confinement = _glue.current_confinement
home_thread = _glue.home_thread
is_in_force = _glue.is_in_force
keep_only = _glue.keep_only
keep_stacks = _glue.keep_stacks
new_confinement = _glue.new_confinement
on_each_thread = _glue.on_each_thread
on_switch = _glue.on_switch
on_violations = _glue.on_violations
on_wake = _glue.on_wake
open_stack_file = _glue.open_stack_file
own_policy = _glue.own_policy
raise_result = _glue.raise_result
respond = _glue.respond
retire_workers = _glue.retire_workers
run_as = _glue.run_as
run_at_home = _glue.run_at_home
run_on_own_thread = _glue.run_on_own_thread
run_within = _glue.run_within
runner_as = _glue.runner_as
runner_within = _glue.runner_within
take_violations = _glue.take_violations
use_workers = _glue.use_workers
wake = _glue.wake


def memory_file() -> BinaryIO:
    descriptor = lib.glue_memory_file()
    if descriptor < 0:
        raise OSError(ffi.errno, os.strerror(ffi.errno))
    return open(descriptor, "w+b")
