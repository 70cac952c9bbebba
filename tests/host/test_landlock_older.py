# SPDX-License-Identifier: MIT
"""The Landlock of Ubuntu 22.04 (ABI 1), Debian 12 (2) and Ubuntu 24.04 (4), by masking a newer."""

import pytest

pytestmark = pytest.mark.parametrize("abi", [1, 2, 4])


@pytest.fixture(autouse=True)
def files(user):
    user.make({"out/file": "", "out/deep/file": "", "out/keys/key": "key", "data": "data"})


def test_rules_on_files(user, abi):
    source = """
        call = confined("proc", read=["data"], write=["out/deep"], execute=["/bin/true"])
        assert call(read, "data") == call(write, "out/deep/new") == "ok"
        assert call(subprocess.call, ["/bin/true"]) == "ok"
        hiding = confined("", write=["out"], hide=["out/keys"])
        assert hiding(write, "out/file") == "ok"
        print(call(read, "out/file"), call(write, "data"), call(subprocess.call, ["/bin/false"]))
        print(call(os.truncate, "data", 0), call(os.open, "data", os.O_RDONLY | os.O_TRUNC))
        print(hiding(read, "out/keys/key"), hiding(os.truncate, "out/keys/key", 0))
    """
    assert "ok" not in user.with_abi(abi).python(source)
    assert (user.home / "data").read_text() == "data"


def test_moving_between_directories_needs_abi_2(user, abi):
    source = 'print(confined("", write=["out"])(os.rename, "out/file", "out/deep/moved"))'
    assert user.with_abi(abi).python(source) == ["ok" if abi >= 2 else "EXDEV"]


def test_a_hidden_file_cannot_be_emptied_with_wpath(user, abi):
    source = """
        try:
            print(confined("wpath", hide=["out/keys"])(os.truncate, "out/keys/key", 0))
        except threadbox.UnavailableError:
            print("error")
    """
    assert user.with_abi(abi).python(source) in (["EACCES"], ["error"])


def test_a_port_rule_holds_or_is_an_error(user, abi):
    source = """
        servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
        addresses = [server.getsockname() for server in servers]
        try:
            call = confined("", connect=[f"*:{addresses[0][1]}"])
            print(*[call(lambda: socket.socket().connect(each)) == "ok" for each in addresses])
        except threadbox.UnavailableError as error:
            print("6.7" in str(error), False)
    """
    assert user.with_abi(abi).python(source) == ["True", "False"]


def test_a_ceiling_over_one_thread(user, abi):
    source = """
        confined("")(int)
        threadbox.restrict_process("", read=["data"])
        print(attempt(read, "data"), attempt(read, "out/file"))
    """
    assert user.with_abi(abi).python(source) == ["ok", "EACCES"]


def test_a_command_with_guards(user, abi):
    flags = "-p proc --on-violation deny --read / --write out --hide out/keys --read out/deep"
    script = (
        "cat out/keys/key; echo no >out/deep/file; echo no >data; echo yes >out/new; cat out/new"
    )
    assert user.with_abi(abi).shell(flags, script).stdout == "yes\n"
    assert (user.home / "data").read_text() + (user.home / "out/deep/file").read_text() == "data"
