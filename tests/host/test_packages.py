# SPDX-License-Identifier: MIT
"""Each package, installed outside the checkout, stops a command: here and in the guest."""

import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import ROOT

VERSION = (ROOT / "VERSION").read_text().strip()
PYTHON_SOURCES = ["wheel", "sdist", "git"]
PROGRAMS = [*PYTHON_SOURCES, "wheel-tbctl", "jar", "deb-library", "deb-tbctl"]

# Each program takes "confined" or "control", and a file for its command to touch.
YAML_PROGRAM = """
import sys, threadbox, yaml

def parse(text):
    print("started", flush=True)
    yaml.unsafe_load(text)

if sys.argv[1] == "confined":
    parse = threadbox.sandbox_function("")(parse)
parse(f"!!python/object/apply:os.system ['touch {sys.argv[2]}']")
"""

OLD_GLIBC_PROGRAM = """
import os, threadbox

print(os.confstr("CS_GNU_LIBC_VERSION"))
try:
    threadbox.confine("")(open)("/etc/passwd")
except OSError as error:
    print(type(error).__name__)
"""

TBCTL_PROGRAM = """
[ "$1" = confined ] && sandbox="$0 run -p rpath,wpath --"
exec $sandbox /bin/sh -c 'echo started; touch "$0"; exit' "$2"
"""

C_PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox.h>

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "confined") && threadbox_permissions("rpath wpath", NULL, false) < 0)
        return puts(threadbox_error());
    setenv("MARK", argv[2], 1);
    puts("started");
    fflush(stdout);
    return system("touch $MARK");
}
"""

JAVA_PROGRAM = """
public class Main {
    static int touch(String file) throws Exception {
        System.out.println("started");
        return new ProcessBuilder("touch", file).start().waitFor();
    }

    public static void main(String[] args) throws Exception {
        System.exit(args[0].equals("confined")
            ? threadbox.Threadbox.call("rpath wpath", () -> touch(args[1])) : touch(args[1]));
    }
}
"""

POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies><dependency>
    <groupId>threadbox</groupId><artifactId>threadbox</artifactId><version>{VERSION}</version>
  </dependency></dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.14.1</version></plugin>
    <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.8.1</version></plugin>
  </plugins></build>
</project>
"""

# The guest's writes are thrown away, so this looks for the files there. The bare environment
# keeps the checkout's own build off every search path.
DRIVER = """
import json, os, subprocess, sys

results = {}
for mode in sys.argv[2:]:
    for name, command in json.loads(sys.argv[1]).items():
        mark = os.path.abspath(f"{name}-{mode}.touched")
        done = subprocess.run(
            [*command, mode, mark], env={"PATH": "/usr/bin:/bin"}, stdout=subprocess.PIPE, text=True
        )
        results[f"{name} {mode}"] = [done.returncode, done.stdout, os.path.exists(mark)]
        if os.path.exists(mark):
            os.remove(mark)
print(json.dumps(results))
"""


def run(*command, **options):
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    sys.stderr.write(done.stderr)
    return done.stdout


def install_python(home, source):
    python = home / "bin" / "python3"
    run(sys.executable, "-m", "venv", "--without-pip", home)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    pins = ["--constraint", ROOT / "requirements.txt"]
    run(*pip, *pins, source, "PyYAML", cwd=home)
    return [python, "-I", "-c", YAML_PROGRAM]


def install_jar(home, dist):
    source = home / "src" / "main" / "java" / "Main.java"
    source.parent.mkdir(parents=True)
    source.write_text(JAVA_PROGRAM)
    (home / "pom.xml").write_text(POM)
    # A repository of the test's own, which starts with the plugins that the build has fetched.
    repository, fetched = home / "repository", Path.home() / ".m2" / "repository"
    if fetched.is_dir():
        shutil.copytree(fetched, repository, ignore=shutil.ignore_patterns("threadbox"))
    maven = ["mvn", "--batch-mode", "--quiet", f"-Dmaven.repo.local={repository}"]
    stem = dist / f"threadbox-{VERSION}"
    run(*maven, "install:install-file", f"-Dfile={stem}.jar", f"-DpomFile={stem}.pom", cwd=home)
    run(*maven, "compile", "dependency:copy-dependencies", cwd=home)
    path = f"{home}/target/classes:{home}/target/dependency/*"
    return ["java", "-XX:TieredStopAtLevel=1", f"-Djna.tmpdir={home}", "-cp", path, "Main"]


def unpack_deb(home, deb):
    run("dpkg-deb", "-x", deb, home)
    [pkgconfig] = home.glob("usr/lib/*/pkgconfig")
    search = {"PKG_CONFIG_SYSROOT_DIR": home, "PKG_CONFIG_LIBDIR": pkgconfig}
    flags = run("pkg-config", "--cflags", "--libs", "threadbox", env={**os.environ, **search})
    (home / "main.c").write_text(C_PROGRAM)
    run("cc", "main.c", *flags.split(), f"-Wl,-rpath,{pkgconfig.parent}", cwd=home)
    return [home / "a.out"]


def installed_package(home):
    [package] = home.glob("lib/python3*/site-packages/threadbox")
    return package


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    directory = tmp_path_factory.mktemp("packages")
    run("make", "-C", ROOT, "dist", f"DIST={directory / 'dist'}")
    return directory


@pytest.fixture(scope="module")
def commands(work):
    dist = work / "dist"
    [wheel] = dist.glob(f"threadbox-{VERSION}-cp310-abi3-*.whl")
    [deb] = dist.glob(f"threadbox_{VERSION}_*.deb")
    installers = {
        "git": (install_python, f"git+{ROOT.as_uri()}#subdirectory=bindings/python"),
        "sdist": (install_python, dist / f"threadbox-{VERSION}.tar.gz"),
        "jar": (install_jar, dist),
        "wheel": (install_python, wheel),
        "deb-library": (unpack_deb, deb),
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {name: pool.submit(do, work / name, what) for name, (do, what) in installers.items()}
    return {
        **{name: job.result() for name, job in jobs.items()},
        "wheel-tbctl": ["sh", "-c", TBCTL_PROGRAM, work / "wheel/bin/tbctl"],
        "deb-tbctl": ["sh", "-c", TBCTL_PROGRAM, work / "deb-library/usr/bin/tbctl"],
    }


def drive(prefix, work, commands, *modes):
    programs = json.dumps(commands, default=str)
    return json.loads(run(*prefix, "-c", DRIVER, programs, *modes, cwd=work))


@pytest.fixture(scope="module")
def here(work, commands):
    return drive([sys.executable], work, commands, "confined")


@pytest.fixture(scope="module")
def guest(work, commands):
    boot = [ROOT / "scripts" / "qemu-boot.sh", "--", "python3"]
    return drive(boot, work, commands, "confined", "control")


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_stops_the_command_on_this_kernel(here, name):
    has_lsm = Path("/sys/kernel/security/threadbox").is_dir()
    fatal = signal.SIGKILL if has_lsm else signal.SIGSYS
    assert here[f"{name} confined"] == [-fatal, "started\n", False]


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_stops_the_command_in_the_guest(guest, name):
    assert guest[f"{name} control"] == [0, "started\n", True]
    assert guest[f"{name} confined"] == [-signal.SIGKILL, "started\n", False]


@pytest.mark.parametrize("name", PYTHON_SOURCES)
def test_the_python_package_is_whole_and_has_the_one_version(work, commands, name):
    package = installed_package(work / name)
    versions = "import importlib.metadata as m, threadbox as t; print(m.version(t.__name__))"
    printed = run(commands[name][0], "-Ic", f"{versions}; print(t.__version__, t.__file__)")
    assert printed.split() == [VERSION, VERSION, str(package / "__init__.py")]
    assert run(package / "_bin" / "tbctl", "--version") == f"tbctl {VERSION}\n"
    assert (package / "py.typed").is_file()


@pytest.mark.parametrize("name", PYTHON_SOURCES)
def test_pip_installs_all_of_tbctl(work, commands, name):
    whole = run(ROOT / "build/bin/tbctl", "--help")
    assert run(work / name / "bin/tbctl", "--help") == whole
    assert run(commands[name][0], "-Im", "threadbox", "--help") == whole
    assert "Sandboxes work here" in run(work / name / "bin/tbctl", "doctor")


def test_auditwheel_finds_the_wheel_true_to_its_tag(work):
    tag = f"manylinux_2_28_{os.uname().machine}"
    wheel = work / "dist" / f"threadbox-{VERSION}-cp310-abi3-{tag}.whl"
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert f'is consistent with the following platform tag: "{tag}"' in verdict


def test_the_wheel_carries_the_licence_of_libseccomp(work):
    [wheel] = (work / "dist").glob("*.whl")
    about = zipfile.Path(wheel, f"threadbox-{VERSION}.dist-info/")
    assert "License-Expression: MIT AND LGPL-2.1-only" in (about / "METADATA").read_text()
    assert "LESSER GENERAL PUBLIC" in (about / "licenses/LICENSE.libseccomp").read_text()


@pytest.mark.parametrize("name", ["wheel", "wheel-tbctl"])
def test_the_wheel_needs_no_libseccomp(work, commands, tmp_path, name):
    (tmp_path / "libseccomp.so.2").write_text("This is not a library, so loading it fails.")

    def status(name):
        command = [*commands[name], "confined", tmp_path / "touched"]
        environment = {"PATH": "/usr/bin:/bin", "LD_LIBRARY_PATH": tmp_path}
        return subprocess.run(command, env=environment, check=False).returncode

    assert status(name) == -signal.SIGSYS
    assert status("deb-tbctl") == 125
    assert not (tmp_path / "touched").exists()


def test_the_wheel_works_on_glibc_2_28(work, tmp_path):
    libraries = Path(run(ROOT / "packaging/manylinux-sysroot.sh").strip(), "lib64")
    old = [libraries / "ld-2.28.so", "--library-path", libraries]
    # Debian's Python needs a newer glibc, and conda-forge's does not.
    python = run(ROOT / "bindings/python/find-python.sh", "oldest").strip()
    [wheel] = (work / "dist").glob("*.whl")
    run(python, "-I", "-m", "pip", "install", "--no-compile", "--target", tmp_path, wheel)
    printed = run(*old, python, "-c", OLD_GLIBC_PROGRAM, cwd=tmp_path, env={})
    assert printed == "glibc 2.28\nPermissionError\n"

    tbctl = [*old, tmp_path / "bin/tbctl", "run"]
    forking = ["-p", "rpath", "sh", "-c", "echo started; true | true"]
    done = subprocess.run([*tbctl, *forking], capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (-signal.SIGSYS, b"started\n")
    # The library has to find an error's text in another way on this glibc.
    done = subprocess.run([*tbctl, "--policy", "/absent", "true"], capture_output=True, check=False)
    assert b"No such file or directory" in done.stderr


def test_the_deb_has_the_one_version_and_depends_on_libseccomp(work):
    [deb] = (work / "dist").glob("*.deb")
    assert run("dpkg-deb", "--field", deb, "Version") == f"{VERSION}\n"
    assert "libseccomp2" in run("dpkg-deb", "--field", deb, "Depends")
