# SPDX-License-Identifier: MIT
"""Builds the package's C parts, and gives the sdist their sources."""

import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
ROOT = HERE / "native" if (HERE / "native").is_dir() else HERE.parent.parent
LIBRARY = ROOT / "userspace" / "libthreadbox"
UAPI = ROOT / "include" / "uapi"
VERSION = (ROOT / "VERSION").read_text().strip()
OTHER_SUBCOMMANDS = ("cmd_doctor", "cmd_learn", "cmd_log", "cmd_ps", "learn_")


def native_sources() -> list[Path]:
    """The C files and headers of the library and of `tbctl run`."""
    tbctl = (ROOT / "tools" / "tbctl").glob("*.[ch]")
    return sorted(
        [
            *LIBRARY.rglob("*.[ch]"),
            *UAPI.rglob("*.h"),
            *(path for path in tbctl if not path.name.startswith(OTHER_SUBCOMMANDS)),
        ]
    )


def tbctl_command(target: Path) -> list[str]:
    return [
        *shlex.split(os.environ.get("CC", "cc")),
        *("-O2", "-pthread", "-D_GNU_SOURCE", "-DTBCTL_RUN_ONLY"),
        f'-DTHREADBOX_VERSION="{VERSION}"',
        *(f"-I{LIBRARY / 'include'}", f"-I{UAPI}", f"-iquote{LIBRARY / 'src'}"),
        *shlex.split(" ".join(os.environ.get(f"{tool}FLAGS", "") for tool in ("CPP", "C", "LD"))),
        *("-o", str(target)),
        *(str(path) for path in native_sources() if path.suffix == ".c"),
    ]


class BuildNative(build_ext):
    def build_extension(self, ext: Extension) -> None:
        package = Path(self.get_ext_fullpath(ext.name)).parent
        tbctl = package / "_bin" / "tbctl"
        tbctl.parent.mkdir(parents=True, exist_ok=True)
        ffi_command = [sys.executable, str(HERE / "build_ffi.py"), str(package.parent)]
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(subprocess.check_call, [ffi_command, tbctl_command(tbctl)]))
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            sys.exit(
                f"{error}\nthreadbox needs a C compiler and Python's headers "
                "(on Debian: apt install gcc libc6-dev python3-dev)"
            )


class CompleteSdist(sdist):
    def make_release_tree(self, base_dir: str | os.PathLike[str], files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        for source in [ROOT / "VERSION", *native_sources()]:
            copy = Path(base_dir, "native", source.relative_to(ROOT))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, copy)


setup(
    version=VERSION,
    # build_ffi.py knows the sources.
    ext_modules=[Extension("threadbox._ffi", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildNative, "sdist": CompleteSdist},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
