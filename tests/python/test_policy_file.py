# SPDX-License-Identifier: MIT
"""Policy files, as people and their editors write them."""

import re
import socket
from pathlib import Path

import pytest

import threadbox
from threadbox import Policy, PolicyError, permissions

SAMPLE = (Path(__file__).parent / "fixtures" / "version-1.policy").read_text(encoding="utf-8")
FILES = ["modèles et lettres/a", "data/a", "data/keys #1/a", "other/a"]


@pytest.fixture
def load(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()

    def load_text(text):
        path = tmp_path / "app.policy"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Policy.load(path)

    return load_text


@pytest.fixture
def access(tmp_path, in_thread):
    """For each of FILES, the modes in which a policy lets it be opened."""

    def opens(name, mode):
        try:
            (tmp_path / name).open(mode + "b").close()
        except PermissionError:
            return False
        return True

    def probe(policy):
        permissions(policy)
        assert threadbox.current().mode == "deny"
        return ["".join(mode for mode in "rw" if opens(name, mode)) for name in FILES]

    return lambda policy: in_thread(lambda: probe(policy))


SPELLINGS = {
    "as written": SAMPLE,
    "BOM and CRLF": "\ufeff" + SAMPLE.replace("\n", "\r\n"),
    "CR": SAMPLE.replace("\n", "\r"),
    "tabs": SAMPLE.replace(" = ", "\t=\t").replace("\n", " \t\n\t"),
    "no equals sign": SAMPLE.replace(" = ", " "),
    "colons": SAMPLE.replace(" = ", ": "),
    "tight": SAMPLE.replace(" = ", "=").rstrip(),
    "capitals": re.sub(r"(?m)^\w+", lambda word: word[0].upper(), SAMPLE),
    "other names": SAMPLE.replace("on_violation", "on-violation").replace("name =", "debug ="),
    "escapes": SAMPLE.replace("modèles et lettres", r'"mod\xc3\xa8les et lettres" # quoted'),
    "reversed": "\n".join(reversed(SAMPLE.splitlines())),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_version_1(spelling, load, access):
    policy = load(SPELLINGS[spelling])
    assert policy.name == "Report writer"
    assert access(policy) == ["r", "rw", "", ""]


def test_home(load, access, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "other"))
    assert access(load("version 1\non_violation deny\nread ~/a")) == ["", "", "", "r"]


def test_file_named_from_the_working_directory(load, access, tmp_path, monkeypatch):
    load(SAMPLE)
    monkeypatch.chdir(tmp_path / "other")
    assert access(Policy.load("../app.policy")) == ["r", "rw", "", ""]


def test_a_directory_named_like_an_abstract_socket(tmp_path, monkeypatch, in_thread):
    monkeypatch.chdir(tmp_path)
    Path("@app").mkdir()
    Path("@app/app.policy").write_text("version 1\non_violation deny\nbind unix:db.sock")
    policy = Policy.load("@app/app.policy")

    def bind():
        permissions(policy)
        with socket.socket(socket.AF_UNIX) as server:
            with pytest.raises(PermissionError):
                server.bind("\0app/db.sock")
            server.bind("@app/db.sock")

    in_thread(bind)
    assert Path("@app/db.sock").is_socket()


def test_a_long_file_is_read_to_its_end(load):
    assert load("version 1\n" + "# comment\n" * 20_000 + "name last").name == "last"


def test_quotes_and_backslashes(load):
    assert load(r'name = "a \"b\" \\ #c"' "\nversion = 1").name == r'a "b" \ #c'


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reed = data", 'unknown option "reed"'),
        ("read = missing", "missing does not exist"),
        ("read =", "the path is empty"),
        ("read", "write option = value"),
        ("write = data/keys #1", "double quotes"),
        ("write = data/keys #1 # why", "double quotes"),
        ('write = "data', "closing quote is missing"),
        ('write = "data" "other"', "one value a line"),
        (r'write = "data\x00"', "bad escape"),
        (r'write = "data\n"', "bad escape"),
        ("write = data\xa0 # why", "does not exist.*no-break space"),
        ("inherit\xa0= true", "unknown option.*no-break space"),
        ("connect = 127.0.0.1:70000", "bad port"),
        ("complain = perhaps", "use true or false"),
        ("promises = net", "set on line 2 already"),
        ("version = 1", "set on line 1 already"),
        ("read = data", "the rpath promise"),
        ("execute = /usr/bin/true", "the proc promise"),
        pytest.param("read = " + "a" * 9000, "too long", id="long line"),
    ],
)
def test_an_error_names_its_line(line, message, load):
    with pytest.raises(PolicyError, match=rf"app\.policy:4: .*{message}"):
        load(f"version = 1\r\npromises = rpath\r\n\r\n{line}\r\n")


@pytest.mark.parametrize("letter", ["d", "é", "\t"])
def test_long_paths_leave_room_for_the_line_and_the_cure(letter, tmp_path):
    directory = tmp_path.joinpath(*[letter * 120] * 12)
    directory.mkdir(parents=True)
    for line, cure in [
        ("execute = missing", "create it first, or name its directory"),
        ("write = .", "drop the promise, or the rule"),
        ("reed\xa0= x", "retype any that should be"),
    ]:
        (directory / "app.policy").write_text(f"version = 1\npromises = wpath\n{line}\n")
        with pytest.raises(PolicyError, match=rf"app\.policy:3: .*{cure}$"):
            Policy.load(directory / "app.policy")


def test_hide_and_another_rule_on_one_object(load):
    with pytest.raises(PolicyError, match=r"app\.policy:[23]: .*hide and another rule"):
        load("version = 1\nwrite = data\nhide = other/../data")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "version is missing"),
        ("promises = net", "version is missing"),
        ("[future]\nlimit = 3\nversion = 3", ":3: format version 3 is newer"),
        ("version = one", 'bad version "one"'),
        ("version =\xa01", "bad version.*no-break space"),
        ("version\xa0= 1", "version is missing.*no-break space"),
        ("version = 1".encode("utf-16"), "UTF-16"),
        ("version = 1".encode("utf-16-be"), "UTF-16"),
        ("version = 1\nread = data\0/a", "NUL byte"),
    ],
)
def test_bad_file(text, message, load):
    with pytest.raises(PolicyError, match=rf"app\.policy.*{message}"):
        load(text)


@pytest.mark.parametrize(
    ("path", "message"),
    [("/missing.policy", "No such file"), ("/tmp", "Is a directory"), ("/dev/zero", "16 MiB")],
)
def test_not_a_policy_file(path, message):
    with pytest.raises(PolicyError, match=f"{path}: .*{message}"):
        Policy.load(path)
