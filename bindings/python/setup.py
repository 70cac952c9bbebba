# SPDX-License-Identifier: MIT
"""Builds the package's C parts, and gives the sdist their sources."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import cast

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

# Setuptools provides distutils, so this comes second. Importing its copy under the private name
# setuptools._distutils breaks the other commands on Python 3.15.
from distutils.command.build_scripts import build_scripts  # isort: skip

HERE = Path(__file__).resolve().parent
ROOT = HERE / "native" if (HERE / "native").is_dir() else HERE.parent.parent
LIBRARY = ROOT / "userspace" / "libthreadbox"
UAPI = ROOT / "include" / "uapi"
EXTENSION = "threadbox._native._ffi"
VERSION = (ROOT / "VERSION").read_text().strip()
TBCTL = ROOT / "tools" / "tbctl"
WITHOUT = "To install a threadbox that enforces nothing, set THREADBOX_MODE=off"


def native_sources() -> list[Path]:
    """The C files and headers of the library and of tbctl, and the texts that tbctl embeds."""
    texts = [*TBCTL.glob("*/*.policy"), *TBCTL.glob("*/*.py")]
    return sorted(texts + [path for top in (LIBRARY, UAPI, TBCTL) for path in top.rglob("*.[ch]")])


def compile_c(*arguments: str | Path, cwd: str) -> None:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = ["-O2", "-pthread", "-D_GNU_SOURCE", f"-I{LIBRARY / 'include'}", f"-I{UAPI}"]
    for tool in ("CPP", "C", "LD"):
        flags += shlex.split(os.environ.get(f"{tool}FLAGS", ""))
    subprocess.check_call([*compiler, *flags, *arguments], cwd=cwd)


def build_tbctl(target: Path) -> None:
    """The library is compiled first and apart, so that tbctl cannot see its private headers."""
    target.parent.mkdir(parents=True, exist_ok=True)
    library = [f"-iquote{LIBRARY / 'src'}", f'-DTHREADBOX_VERSION="{VERSION}"']
    with tempfile.TemporaryDirectory() as scratch:
        compile_c(*library, "-r", "-nostdlib", "-olibrary.o", *LIBRARY.rglob("*.c"), cwd=scratch)
        tool = [f"-iquote{TBCTL}", "-Xassembler", f"-I{TBCTL}", f"-o{target}"]
        libraries = shlex.split(os.environ.get("LDLIBS", ""))
        compile_c(*tool, *TBCTL.rglob("*.c"), "library.o", *libraries, cwd=scratch)


def build_ffi(top: Path) -> None:
    subprocess.check_call([sys.executable, HERE / "build_ffi.py", top])


class BuildNative(build_ext):
    def built_package(self) -> Path:
        return Path(self.get_ext_fullpath(EXTENSION)).resolve().parents[1]

    def build_extension(self, ext: Extension) -> None:
        try:
            with ThreadPoolExecutor() as pool:
                tbctl = pool.submit(build_tbctl, self.built_package() / "_bin" / "tbctl")
                build_ffi(self.built_package().parent)
                tbctl.result()
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            sys.exit(
                f"{error}\nthreadbox needs a C compiler and Python's headers "
                f"(on Debian: apt install gcc libc6-dev python3-dev). {WITHOUT}"
            )


class CopyTbctl(build_scripts):
    """Puts tbctl itself on PATH. An entry point would start Python before every command."""

    def get_source_files(self) -> list[str]:
        return []

    def run(self) -> None:
        self.run_command("build_ext")
        builder = cast(BuildNative, self.get_finalized_command("build_ext"))
        os.makedirs(self.build_dir, exist_ok=True)
        shutil.copy(builder.built_package() / "_bin" / "tbctl", self.build_dir)


class CompleteSdist(sdist):
    def make_release_tree(self, base_dir: str | os.PathLike[str], files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        for source in [ROOT / "VERSION", *native_sources()]:
            copy = Path(base_dir, "native", source.relative_to(ROOT))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, copy)


def has_compiler() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "probe.c").write_text("#include <Python.h>\n")
        try:
            compile_c(f"-I{sysconfig.get_path('include')}", "-c", "probe.c", cwd=scratch)
        except (OSError, subprocess.CalledProcessError):
            return False
    return True


def builds_compiled_parts() -> bool:
    """THREADBOX_MODE=off leaves them out only where they cannot be built."""
    is_off = os.environ.get("THREADBOX_MODE", "").lower() == "off"
    if sys.platform != "linux":
        reason = f"threadbox needs Linux, and this is {sys.platform}"
    elif "t" in sys.abiflags:
        reason = "threadbox does not support free-threaded Python: use a build with the GIL"
    else:
        return not is_off or has_compiler()
    if not is_off:
        sys.exit(f"{reason}. {WITHOUT}")
    return False


if builds_compiled_parts():
    setup(
        version=VERSION,
        # build_ffi.py knows the sources.
        ext_modules=[Extension(EXTENSION, sources=[], py_limited_api=True)],
        scripts=["tbctl"],
        cmdclass={"build_ext": BuildNative, "build_scripts": CopyTbctl, "sdist": CompleteSdist},
        options={"bdist_wheel": {"py_limited_api": "cp310"}},
    )
else:
    setup(version=VERSION, cmdclass={"sdist": CompleteSdist})
