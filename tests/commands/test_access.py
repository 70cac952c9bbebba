# SPDX-License-Identifier: MIT
"""access() agrees with open() for a command."""

from support.kernel_log import HAS_MODULE


def writable(user, flags, paths):
    flags += "" if HAS_MODULE else " --close-fds"
    script = "".join(f"test -w {path} && echo {path}\n" for path in paths)
    result = user.shell(flags, script + "exit 0")
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


def test_what_cannot_be_written_says_so_quietly(user):
    user.make({"out/file": "", "out/island/file": "", "out/secret": "", "file": "", "t/old": ""})
    assert writable(user, "-p rpath", [".", "file", "/dev/null"]) == ["/dev/null"]
    assert writable(user, "-p rpath,wpath", [".", "file"]) == [".", "file"]
    flags = f"-p unix --write out --read out/island --hide out/secret --tmp={user.home}/t"
    allowed = ["out", "out/file", "t", "/dev/shm"]
    refused = [".", "file", "out/island", "out/island/file", "out/secret", "t/old"]
    assert writable(user, flags, allowed + refused) == allowed
