# SPDX-License-Identifier: MIT
"""install(), which applies the sections of a policy file to code that is left as it is."""

import logging
import os
import stat
import sys

from .._confine.setup import is_switched_off, prepare
from .._policy import Entry, is_off
from .._portable.errors import ThreadboxError
from .._work.confinement import has_layers
from .children import files_of_parent, pass_on
from .importing import watch_imports
from .sections import Section, load_sections
from .targets import check_exists, confine_modules

__all__ = ["install", "install_for_parent"]

_applied_for_parent: set[str] = set()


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
    file = os.path.abspath(os.fsdecode(path))
    if file not in _applied_for_parent:
        _apply(sections)
    # A child could not read a pipe again.
    if stat.S_ISREG(os.stat(file).st_mode):
        pass_on(file)


def install_for_parent() -> None:
    """The parent has checked the sections, and this interpreter's sys.path is not yet whole."""
    for file in () if is_off() else files_of_parent():
        try:
            prepare()
            _apply(load_sections(file))
            _applied_for_parent.add(file)
        except ThreadboxError as error:
            # Confined code may start a process whose sandbox keeps it from the file.
            if not has_layers():
                raise
            logging.getLogger("threadbox.install").warning(
                "this process has only the sandbox that it has inherited: %s", error
            )


def _apply(sections: list[Section]) -> None:
    watch_imports(sections)
    for section in sections:
        imported = [module for name, module in sys.modules.copy().items() if section.covers(name)]
        confine_modules(section, list(filter(None, imported)))
