# SPDX-License-Identifier: MIT
"""Runs copy.wat under WASI, once for each job, with one directory preopened."""

import argparse
from pathlib import Path

from wasmtime import Engine, ExitTrap, Func, Linker, Module, Store, WasiConfig

from threadbox import sandbox_function

engine = Engine()
module = Module.from_file(engine, Path(__file__).with_name("copy.wat"))


def run_module(directory: Path, source: str, target: str) -> int:
    wasi = WasiConfig()
    wasi.argv = ["copy", source, target]
    wasi.preopen_dir(str(directory), ".")
    store = Store(engine)
    store.set_wasi(wasi)
    linker = Linker(engine)
    linker.define_wasi()
    start = linker.instantiate(store, module).exports(store)["_start"]
    assert isinstance(start, Func)
    try:
        start(store)
    except ExitTrap as trap:
        return trap.code
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-sandbox", action="store_true")
    parser.add_argument("directory", type=Path)
    parser.add_argument("jobs", nargs="+", metavar="SOURCE:TARGET")
    arguments = parser.parse_args()
    directory = arguments.directory
    # wasmtime opens files on worker threads that it starts, so these must inherit the rules.
    confined = sandbox_function(
        "threading",
        "WASI module",
        inherit=True,
        write=[directory],
        read=[directory / "settings.txt"],
        hide=[directory / "secret.txt"],
        on_violation="deny",
    )
    run = run_module if arguments.no_sandbox else confined(run_module)
    for job in arguments.jobs:
        source, target = job.split(":")
        errno = run(directory, source, target)
        print(f"  copy {source} {target} -> {f'WASI errno {errno}' if errno else 'done'}")


if __name__ == "__main__":
    main()
