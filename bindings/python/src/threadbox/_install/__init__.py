# SPDX-License-Identifier: MIT
"""install(), which applies the sections of a policy file to code that is left as it is."""

import sys

from .._confine.setup import is_switched_off, prepare
from .._policy import Entry
from .importing import watch_imports
from .sections import load_sections
from .targets import check_exists, confine_modules

__all__ = ["install"]


def install(path: Entry) -> None:
    """Confine what each section of a policy file names, as @confine would.

    A section such as [yaml] covers importing that package, and every function and class in it.
    One such as [shop.reports:render] covers one function, class or method. Call this first thing,
    since a package that is imported already has run its import unconfined.
    """
    if is_switched_off():
        return
    prepare()
    sections = load_sections(path)
    for section in sections:
        check_exists(section)
    watch_imports(sections)
    for section in sections:
        imported = [module for name, module in sys.modules.copy().items() if section.covers(name)]
        confine_modules(section, list(filter(None, imported)))
