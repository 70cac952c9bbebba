# SPDX-License-Identifier: MIT
import os

import numpy as np

from libraries.job import Job

# This is large enough for OpenBLAS to share the work among its threads.
SIZE = 300


class Solve(Job):
    """load, solve and save"""

    def prepare(self):
        np.save("uploads/matrix.npy", np.random.default_rng(1).random((SIZE, SIZE)))

    def work(self):
        matrix = np.load("uploads/matrix.npy")
        wanted = np.random.default_rng().random((SIZE, SIZE))
        np.savez("out/solved.npz", wanted=wanted, found=np.linalg.solve(matrix, matrix @ wanted))

    def check(self, _):
        with np.load("out/solved.npz") as saved:
            assert np.allclose(saved["found"], saved["wanted"])


class AfterFork(Solve):
    """do that after a fork"""

    leaves_threads = True

    def start(self):
        # OpenBLAS ends its threads at a fork, on both sides, and starts them at its next use.
        if not os.fork():
            os._exit(0)
        os.wait()
