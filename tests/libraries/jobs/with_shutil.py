# SPDX-License-Identifier: MIT
import shutil
import tarfile
import zipfile

from libraries.job import Job, read_files, sample_files, write_files


class Zip(Job):
    """copy a tree, and zip it"""

    def prepare(self):
        write_files("uploads", sample_files())

    def work(self):
        shutil.copytree("uploads", "out/copy")
        shutil.make_archive("out/files", "zip", "uploads")

    def check(self, _):
        assert read_files("out/copy") == sample_files()
        with zipfile.ZipFile("out/files.zip") as archive:
            assert {name: archive.read(name) for name in sample_files()} == sample_files()


class Tar(Job):
    """make a tar archive"""

    def prepare(self):
        write_files("uploads", sample_files())

    def work(self):
        shutil.make_archive("out/files", "gztar", "uploads")

    def check(self, _):
        with tarfile.open("out/files.tar.gz") as archive:
            files = {
                each.name[2:]: archive.extractfile(each).read() for each in archive if each.size
            }
            assert files == sample_files()
            assert {(each.uname, each.gname) for each in archive} == {("root", "root")}
