# SPDX-License-Identifier: MIT
"""Lets Python import the proxy's modules, which tbctl passes in memory, and starts the proxy."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MODULES = 6


class Embedded:
    def __init__(self) -> None:
        with open(MODULES, encoding="utf-8") as file:
            self.sources = dict(part.split("\n", 1) for part in file.read().split("\f")[:-1])

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        loader: Any = self
        return ModuleSpec(name, loader) if name in self.sources else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        exec(compile(self.sources[name], f"<{name}>", "exec"), vars(module))


finder: Any = Embedded()
sys.meta_path.insert(0, finder)
importlib.import_module("start").main()
