# SPDX-License-Identifier: MIT
from pathlib import Path

import matplotlib.pyplot as plt

from libraries.job import Job


class Chart(Job):
    """save a chart as PNG, SVG and PDF"""

    def work(self):
        figure, axes = plt.subplots()
        axes.plot([n * n for n in range(2000)], label="$x^2$")
        axes.set_title("Sales")
        axes.legend()
        for suffix in ("png", "svg", "pdf"):
            figure.savefig(f"out/chart.{suffix}")
        plt.close(figure)

    def check(self, _):
        pixels = plt.imread("out/chart.png")
        assert (pixels.shape, pixels.min()) == ((480, 640, 4), 0)
        assert "<!-- Sales -->" in Path("out/chart.svg").read_text()
        assert b"DejaVuSans" in Path("out/chart.pdf").read_bytes()


class SystemFont(Job):
    """label it in a system font"""

    def work(self):
        figure = plt.figure()
        # The wheel brings other DejaVu fonts, but not this one.
        figure.suptitle("Sales", family="DejaVu Math TeX Gyre")
        figure.savefig("out/chart.pdf")
        plt.close(figure)

    def check(self, _):
        assert b"DejaVuMathTeXGyre" in Path("out/chart.pdf").read_bytes()
