# SPDX-License-Identifier: MIT
"""The compat backend keeps a policy's ruleset between calls, and that changes no answer."""

import textwrap

RULESETS = """
def rulesets():
    paths = [f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")]
    return [
        int(os.path.basename(path))
        for path in paths
        if os.path.islink(path) and "landlock" in os.readlink(path)
    ]
"""


def run(user, source):
    user.make({"data": "", "secret": "", "app/code.py": ""})
    return user.python(RULESETS + textwrap.dedent(source))


def test_a_ruleset_is_reused_and_their_number_is_bounded(user):
    assert run(
        user,
        """
        import fcntl
        call = confined("", read=["data"])
        call(int)
        [kept] = rulesets()
        fcntl.fcntl(kept, fcntl.F_SETFL, os.O_NONBLOCK)
        print(call(read, "data"), call(read, "secret"), os.get_blocking(kept))
        calls = [confined("rpath", debug=str(number)) for number in range(40)]
        print({call(read, "data") for call in calls}.pop(), len(rulesets()))
        """,
    ) == ["ok", "EACCES", "False", "ok", "16"]


def test_a_closed_or_reused_descriptor_is_not_taken_for_the_ruleset(user):
    assert run(
        user,
        """
        import ctypes, struct
        narrow, wide = confined("", read=["data"]), confined("rpath")
        narrow(int)
        [os.close(kept) for kept in rulesets()]
        print(wide(read, "secret"), narrow(read, "secret"), narrow(read, "data"))
        # The program's own ruleset refuses nothing but making block devices.
        own = ctypes.CDLL(None).syscall(444, struct.pack("Q", 1 << 11), ctypes.c_size_t(8), 0)
        taken = [os.dup2(own, kept) for kept in rulesets()]
        print(narrow(read, "secret"), {attempt(os.fstat, fd) for fd in taken}.pop())
        """,
    ) == ["ok", "EACCES", "ok", "EACCES", "ok"]


def test_a_child_does_not_hold_its_parents_rulesets(user):
    assert run(
        user,
        """
        call = confined("", read=["data"])
        call(int)
        if not os.fork():
            print(len(rulesets()), call(read, "data"))
            os._exit(0)
        os.wait()
        print(len(rulesets()))
        """,
    ) == ["0", "ok", "1"]


def test_new_and_replaced_files_are_noticed(user):
    assert run(
        user,
        """
        import time
        from threadbox._native import ffi, lib

        def replace(path):
            write("new")
            os.rename("new", path)

        call, ruled = confined(""), confined("", read=["data"])
        print(call(read, "app/code.py"))
        sys.path.append(os.path.abspath("app"))
        lib.threadbox_baseline_add(b"read", os.path.abspath("secret").encode(), ffi.NULL)
        for path in "app/code.py", "secret":
            # A directory that has just changed is not trusted, which would hide a fault here.
            time.sleep(0.05)
            print(call(read, path), replace(path) or call(read, path))
        ruled(int)
        replace("data")
        try:
            ruled(int)
        except threadbox.PolicyError as error:
            print("replaced" in str(error))
        """,
    ) == ["EACCES", "ok", "ok", "ok", "ok", "True"]


def test_a_former_standard_stream_is_closed_again(user):
    assert run(
        user,
        """
        call = confined("")
        for path in "data", "secret":
            os.dup2(os.open(path, os.O_RDONLY), 0)
            print(call(read, "data"), call(read, "secret"))
        """,
    ) == ["ok", "EACCES", "EACCES", "ok"]


def test_threads_share_rulesets_while_others_evict_them(user):
    assert run(
        user,
        """
        from concurrent.futures import ThreadPoolExecutor
        names = ["data", "secret"] * 10
        calls = [confined("", read=[name], debug=str(at)) for at, name in enumerate(names)]

        def is_right(number):
            return (calls[number % 20](read, "data") == "ok") == (number % 2 == 0)

        print(all(ThreadPoolExecutor(8).map(is_right, range(100))))
        """,
    ) == ["True"]
