# SPDX-License-Identifier: MIT
"""The patch series, the package's configuration and the arm64 build."""

import gzip
import os
import re
import subprocess

import pytest

from support import ROOT

AUTHOR = "Test <test@example.org>"
IDENTITY = {
    "GIT_CONFIG_COUNT": "2",
    "GIT_CONFIG_KEY_0": "user.name",
    "GIT_CONFIG_VALUE_0": "Test",
    "GIT_CONFIG_KEY_1": "user.email",
    "GIT_CONFIG_VALUE_1": "test@example.org",
}


def shell(script, *arguments, status=0):
    prelude = "set -euo pipefail; . scripts/kernel-lib.sh; unset KERNEL_SRC; "
    done = subprocess.run(
        ["bash", "-c", prelude + script, "test", *arguments],
        cwd=ROOT,
        env=os.environ | IDENTITY,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def test_the_series_applies_to_pristine_files(tmp_path):
    done = shell(
        """
        scripts/make-patches.sh "$1/patches" >&2
        mkdir "$1/linux" && cd "$1/linux"
        tar -I 'xz -T0' -xf /usr/src/linux-source-6.12.tar.xz --strip-components=1 \
            "${EDITED_FILES[@]/#/linux-source-6.12/}" linux-source-6.12/MAINTAINERS
        git init -q && git add . && git commit -qm pristine
        git am -q --whitespace=error ../patches/*.patch
        git log --format='%an <%ae> %(trailers:separator=%x20)' | sed '$d' | sort -u
        cp -r . ../in-place && "$ROOT/scripts/add-to-kernel.sh" ../in-place
        git -C ../in-place status --porcelain | cut -c4-
        """,
        tmp_path,
    )
    author, *differing = done.stdout.splitlines()
    assert author == f"{AUTHOR} Signed-off-by: {AUTHOR}"
    # The series holds all that add-to-kernel.sh would add, but for the code for other releases.
    sources = ROOT.glob("security/threadbox/*")
    versioned = [path for path in sources if "TB_HAVE" in path.read_text()]
    assert set(differing) == {str(path.relative_to(ROOT)) for path in versioned}
    for path in (tmp_path / "linux/security/threadbox").iterdir():
        assert not re.search(r'TB_HAVE|LINUX_VERSION|"compat\.h"', path.read_text()), path
    entry = f"THREADBOX SECURITY MODULE\nM:\t{AUTHOR}\n"
    assert entry in (tmp_path / "linux/MAINTAINERS").read_text()


def test_a_distributions_configuration_gains_threadbox_and_loses_its_keys(tmp_path):
    given = """CONFIG_MODULES=y
CONFIG_MODULE_SIG=y
CONFIG_MODULE_SIG_KEY="debian/signing.pem"
CONFIG_SYSTEM_TRUSTED_KEYRING=y
CONFIG_SYSTEM_TRUSTED_KEYS="debian/certs.pem"
CONFIG_LSM="yama,bpf"
"""
    (tmp_path / "config.gz").write_bytes(gzip.compress(given.encode()))
    shell(
        """
        need_kernel_tools
        scripts/add-to-kernel.sh "$(kernel_tree)"
        configure_package "$(kernel_tree)" "$1/build" "$1/config.gz"
        """,
        tmp_path,
    )
    assert {
        "CONFIG_SECURITY_THREADBOX=y",
        'CONFIG_LSM="yama,bpf,threadbox"',
        'CONFIG_MODULE_SIG_KEY="certs/signing_key.pem"',
        'CONFIG_SYSTEM_TRUSTED_KEYS=""',
    } <= set((tmp_path / "build/.config").read_text().splitlines())


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('scripts/kernel-deb.sh "$1/absent"', "there is no file"),
        ('configure_package "$(kernel_tree)" "$1" VERSION', "not a kernel configuration"),
    ],
)
def test_a_bad_configuration_is_named(tmp_path, script, message):
    assert message in shell(script, tmp_path, status=1).stderr


def test_the_module_compiles_for_arm64():
    assert "compiles for arm64" in shell("scripts/check-arm64.sh").stderr
