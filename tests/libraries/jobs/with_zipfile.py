# SPDX-License-Identifier: MIT
import zipfile

from libraries.job import Job, read_files, sample_files


class Extract(Job):
    """extract an archive"""

    def prepare(self):
        with zipfile.ZipFile("uploads/files.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in sample_files().items():
                archive.writestr(name, data)

    def work(self):
        with zipfile.ZipFile("uploads/files.zip") as archive:
            archive.extractall("out")

    def check(self, _):
        assert read_files("out") == sample_files()
