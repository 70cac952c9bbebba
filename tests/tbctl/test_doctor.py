# SPDX-License-Identifier: MIT
from support import run


def test_a_working_machine_passes_without_root():
    result = run(["tbctl", "doctor"], user=65534)
    assert result.status == 0
    assert [line.split()[:2] for line in result.stdout.splitlines()[:4]] == [
        ["ok", subject] for subject in ("kernel", "lsm=", "securityfs", "ABI")
    ]
    assert "/etc/ld.so.cache" in result.stdout
    assert "\x1b" not in result.stdout


def test_missing_securityfs_gets_its_cure():
    result = run(["unshare", "-m", "sh", "-c", "umount /sys/kernel/security && tbctl doctor"])
    [failure] = [line for line in result.stdout.splitlines() if line.startswith("FAILED")]
    assert "mount -t securityfs" in failure
    assert result.status == 1
