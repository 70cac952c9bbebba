# SPDX-License-Identifier: MIT
"""multiprocessing, wherever a process does not inherit its sandbox from the kernel."""

import functools
from types import ModuleType
from typing import Any

from .._native import ConfinedIterable
from .._sandbox.calls import current
from .._work.confinement import OUTSIDE, bound, current_confinement, inherited, run_as
from .other_process import not_in, portable
from .wrapping import Function, keep, kept_by, replacing

# Each method of a pool that takes a job, with the position of its callbacks among the rest of its
# arguments. apply() calls apply_async().
POOL_METHODS = {
    "apply_async": slice(2, 4),
    "map_async": slice(2, 4),
    "starmap_async": slice(2, 4),
    "map": slice(0),
    "starmap": slice(0),
    "imap": slice(0),
    "imap_unordered": slice(0),
}
CALLBACKS = ("callback", "error_callback")


def follow(context: ModuleType) -> None:
    """The fork server is shared like a pool, and the child that it makes confines itself."""
    process_class = context.ForkServerProcess
    # Process.start() calls this for the default start method as well.
    original = process_class._Popen

    def start_confined(process: Any) -> Any:
        confinement, sandbox = current_confinement(), current()
        if not confinement or not sandbox:
            return original(process)
        if "proc" not in sandbox.promises and sandbox.mode != "complain":
            # The kernel judges this as it would the start of any other process.
            return context.ForkProcess._Popen(process)
        process.run = portable(
            inherited(confinement), functools.partial(type(process).run, process)
        )
        try:
            return run_as(OUTSIDE, original, process)
        finally:
            del process.run

    process_class._Popen = staticmethod(start_confined)


def follow_pools(module: ModuleType) -> None:
    initialize = module.Pool.__init__

    @replacing(module.Pool, "__init__")
    def record_maker(pool: Any, /, *args: Any, **kwargs: Any) -> None:
        keep(pool, current_confinement())
        initialize(pool, *args, **kwargs)

    initialize_threads = module.ThreadPool.__init__

    @replacing(module.ThreadPool, "__init__")
    def start_outside(
        pool: Any, processes: Any = None, initializer: Any = None, initargs: Any = ()
    ) -> None:
        initializer = bound(initializer) if callable(initializer) else initializer
        run_as(OUTSIDE, initialize_threads, pool, processes, initializer, initargs)

    for name, callbacks in POOL_METHODS.items():
        _follow_jobs(module, name, callbacks)


def _follow_jobs(module: ModuleType, name: str, callbacks: slice) -> None:
    original = getattr(module.Pool, name)

    @replacing(module.Pool, name)
    def carry_job(pool: Any, func: Function, *args: Any, **kwargs: Any) -> Any:
        if isinstance(pool, module.ThreadPool):
            job = bound(func)
        else:
            job = portable(not_in(kept_by(pool), current_confinement()), func)
        rest = list(args)
        rest[callbacks] = [each and bound(each) for each in rest[callbacks]]
        kwargs |= {key: bound(kwargs[key]) for key in CALLBACKS if kwargs.get(key)}
        # One of the pool's threads reads the input of imap().
        if name.startswith("imap") and (confinement := current_confinement()):
            iterable = rest.pop(0) if rest else kwargs.pop("iterable")
            rest.insert(0, ConfinedIterable(iterable, confinement))
        return original(pool, job, *rest, **kwargs)
