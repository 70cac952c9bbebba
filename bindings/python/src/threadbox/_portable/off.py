# SPDX-License-Identifier: MIT
"""THREADBOX_MODE=off."""

import functools


@functools.cache
def warn_that_it_is_off() -> None:
    import logging

    logging.getLogger("threadbox").warning(
        "THREADBOX_MODE is off, so confine, the middleware and install confine nothing: unset it "
        "wherever the sandboxes matter"
    )
