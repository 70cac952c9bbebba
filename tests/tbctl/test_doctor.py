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


def test_tbctl_works_without_securityfs():
    script = """
        umount /sys/kernel/security && tbctl doctor || exit
        tbctl run --name inner -p rpath tbctl ps
        tbctl run cat /etc/passwd
    """
    result = run(["unshare", "-m", "sh", "-c", script])
    assert "FAILED" not in result.stdout
    assert "inner" in result.stdout
    assert "cat was refused: read /etc/passwd" in result.stderr
