# SPDX-License-Identifier: MIT
import openpyxl

from libraries.job import Job

CELLS = [(n, f"item {n}", n / 4) for n in range(2000)]


def save(path):
    book = openpyxl.Workbook()
    for row in CELLS:
        book.active.append(row)
    book.save(path)


def load(path):
    return list(openpyxl.load_workbook(path).active.values)


class Load(Job):
    """load a workbook"""

    def prepare(self):
        save("uploads/book.xlsx")

    def work(self):
        return load("uploads/book.xlsx")

    def check(self, result):
        assert result == CELLS


class Save(Job):
    """save a workbook"""

    def work(self):
        save("out/book.xlsx")

    def check(self, _):
        assert load("out/book.xlsx") == CELLS
