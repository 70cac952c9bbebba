# SPDX-License-Identifier: MIT
"""Prints what each pickle file holds, though any of them may carry code."""

import pickle
import sys
from pathlib import Path

from threadbox import isolate


@isolate("", timeout=30, memory="512M")
def load(data: bytes) -> object:
    return pickle.loads(data)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        try:
            print(f"{name}: {load(Path(name).read_bytes())!r}")
        # A pickle chooses which exception it raises.
        except Exception as error:
            print(f"{name}: rejected: {error}")
