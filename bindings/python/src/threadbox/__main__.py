# SPDX-License-Identifier: MIT
"""`python -m threadbox` is tbctl."""

import os
import signal
import sys

from ._native import TBCTL

if __name__ == "__main__":
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(TBCTL, ["tbctl", *sys.argv[1:]])
