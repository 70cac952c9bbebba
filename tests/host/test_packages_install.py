# SPDX-License-Identifier: MIT
"""`make install` and `make uninstall`, from sources that have never been built."""

import os
import re
import shutil
import subprocess

import pytest

from support import ROOT

PLACES = ["PREFIX=/opt/tb", "LIBDIR=/opt/tb/lib64"]


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def files(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    tree = tmp_path_factory.mktemp("install") / "tree"
    shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns(".*", "build", "dist", "target"))
    cache = tree.parent / "cache"

    def make(target, destination):
        environment = {"PATH": os.environ["PATH"], "THREADBOX_CACHE": cache, "CFLAGS": "-O0"}
        output("make", "-j2", target, f"DESTDIR={destination}", *PLACES, cwd=tree, env=environment)
        assert not cache.exists(), "installing needs no Python environment and no kernel"

    return make


@pytest.fixture
def prefix(make, tmp_path):
    make("install", tmp_path)
    return tmp_path / "opt" / "tb"


def test_uninstall_removes_what_install_put_there_and_no_more(make, tmp_path):
    stage = tmp_path / "a stage"
    make("install", stage)
    assert files(stage / "opt/tb") >= {
        "bin/tbctl",
        "include/threadbox.h",
        "lib64/libthreadbox.a",
        "lib64/libthreadbox.so",
        "lib64/libthreadbox.so.1",
        "lib64/pkgconfig/threadbox.pc",
        "share/bash-completion/completions/tbctl",
        "share/man/man1/tbctl-run.1",
        "share/man/man3/threadbox.3",
    }
    (stage / "opt/tb/lib64/libother.so").touch()
    make("uninstall", stage)
    assert files(stage) == {"opt/tb/lib64/libother.so"}


def test_pkg_config_names_the_final_places(prefix):
    flags = output("pkg-config", "--cflags", "--libs", prefix / "lib64/pkgconfig/threadbox.pc")
    assert flags.split() == ["-I/opt/tb/include", "-L/opt/tb/lib64", "-lthreadbox"]


def test_the_library_has_a_soname_and_exports_exactly_the_header(prefix):
    library = prefix / "lib64/libthreadbox.so"
    assert re.search(r"SONAME +libthreadbox\.so\.1\n", output("objdump", "-p", library))
    header = output("cc", "-E", "-P", prefix / "include/threadbox.h")
    exported = re.findall(r" [^A] (\S+)\n", output("nm", "-D", "--defined-only", library))
    assert all("@@THREADBOX_" in symbol for symbol in exported)
    declared = set(re.findall(r"\b(threadbox_\w+)\(", header))
    assert {symbol.partition("@")[0] for symbol in exported} == declared
