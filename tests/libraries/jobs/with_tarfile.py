# SPDX-License-Identifier: MIT
import io
import pwd
import tarfile
from pathlib import Path

from libraries.job import Job, read_files, sample_files


class Extract(Job):
    """extract an archive, as root"""

    def prepare(self):
        with tarfile.open("uploads/files.tar.gz", "w:gz") as archive:
            for name, data in sample_files().items():
                member = tarfile.TarInfo(name)
                member.size, member.uname, member.gname = len(data), "daemon", "daemon"
                archive.addfile(member, io.BytesIO(data))

    def work(self):
        with tarfile.open("uploads/files.tar.gz") as archive:
            archive.extractall("out")

    def check(self, _):
        assert read_files("out") == sample_files()
        assert Path("out/part0/file0.bin").stat().st_uid == pwd.getpwnam("daemon").pw_uid
