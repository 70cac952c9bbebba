# SPDX-License-Identifier: MIT
"""Rules by name and ignore_missing. The kselftests have the module's finer points."""

import os

import pytest

SHELL = "-p proc --on-violation deny --read /"


@pytest.fixture(autouse=True)
def work(user):
    user.make({"work/.keep": ""})


def succeeding(user, flags, commands):
    script = "".join(f"({command}) >/dev/null 2>&1 && echo '{command}'\n" for command in commands)
    result = user.shell(flags, script + "exit 0", cwd=user.home / "work")
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines(), result.stderr


def test_hide_covers_what_a_pattern_matches(user):
    names = ".env a/b/.env a/x.pem a/keys1/f a/keysx/f a/plain own[1] own1 public.pem target"
    user.make({f"work/{name}": "text\n" for name in names.split()})
    os.symlink("target", user.home / "work/link.pem")
    flags = f"{SHELL} --write . --hide ./**/.env --hide **/*.pem --hide a/keys[0-9]"
    refused = ["read x <.env", "read x <a/b/.env", "read x <a/x.pem", "read x <a/keys1/f"]
    refused += ['read x <"own[1]"', ": >a/.env", "rm a/x.pem", "ln a/x.pem copy"]
    allowed = ["read x <a/keysx/f", "read x <a/plain", "read x <own1", "read x <public.pem"]
    allowed += ["read x <target", ": >a/new"]
    done, said = succeeding(user, f"{flags} --hide own[1] --read public.pem", refused + allowed)
    assert done == allowed
    assert "warning" not in said
    assert "drop --hide './**/.env'" in said


def test_read_keeps_a_name_from_being_made(user):
    user.make({"work/.git/HEAD": "", "work/old.lock": "", "work/file": ""})
    os.symlink(".envrc", user.home / "work/dangling")
    flags = f"{SHELL} --read .envrc --read .git/hooks/pre-push --read *.lock --write ."
    refused = [": >.envrc", ": >dangling", "mkdir .envrc", "ln -s file .envrc", "ln file .envrc"]
    refused += ["mv file .envrc", ": >old.lock", ": >new.lock", "ln -s .. .git/hooks"]
    refused += ["mkdir d; : >d/pre-push; mv d .git/hooks", "mv .git moved"]
    allowed = [": >other", ": >d/.envrc", "mv d e", ": >.git/index"]
    done, said = succeeding(user, flags, refused + allowed)
    assert done == allowed
    assert "drop --read .envrc" in said
    assert not {".envrc", "moved", "pre-push"} & {
        path.name for top in ("work", "work/.git/hooks") for path in (user.home / top).glob("*")
    }


MAKING = """
import errno, os, stat
def error(function, *arguments):
    try:
        function(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
os.umask(0o002)
os.makedirs("a/b/")
os.close(os.open("a/f", os.O_CREAT | os.O_RDWR, 0o777))
os.mkfifo("a/fifo"), os.mknod("a/node"), os.symlink("b/made", "a/link")
open("a/link", "w").close(), open("/dev/null", "w").close(), open("a/f", "a+").close()
os.link("a/f", "hard"), os.rename("a", "c"), os.rename("c/b", "b"), os.replace("hard", "c/node")
unnamed, here = os.open(".", os.O_TMPFILE | os.O_WRONLY), os.open(".", os.O_RDONLY)
os.link(f"/proc/self/fd/{unnamed}", "named", dst_dir_fd=here)
os.rmdir("build"), os.mkdir("build"), open("build/out", "w").close()
print(*(oct(stat.S_IMODE(os.stat(name).st_mode)) for name in ("c/f", "b", "b/made", "named")))
print(error(open, "c/f", "x"), error(os.mkdir, "c"), error(os.mkdir, "no/d"),
      error(open, "new/", "w"), error(os.rename, "no", "x"), error(os.rename, "b", "c"))
"""


def test_other_names_are_made_as_ever(user):
    (user.home / "build").mkdir()
    user.make({})
    flags = ["--read=/", "--write=.", "--write=build", "--read=.envrc"]
    result = user.run("tbctl", "run", *flags, "python3", "-SBc", MAKING)
    assert result.stderr == ""
    assert result.stdout.split() == [
        *("0o775", "0o775", "0o664", "0o775"),
        *("EEXIST", "EEXIST", "ENOENT", "EISDIR", "ENOENT", "ENOTEMPTY"),
    ]


def test_missing_paths(user):
    flags = f"{SHELL} --write . --hide .config/gcloud"
    assert "does not exist" in succeeding(user, flags, [])[1]
    assert "wpath lets it be made" in succeeding(user, "-p wpath --read .envrc", [])[1]
    flags += " --read /absent --write /absent --execute /absent --read .envrc --ignore-missing"
    assert succeeding(user, flags, [])[1] == ""
    assert succeeding(user, flags, ["/bin/true", ": >.envrc", ": >new"])[0] == [": >new"]


def test_python_and_the_policy_file(user):
    user.make({"work/a/.env": "", "work/x.txt": "", "work/y.md": ""})
    lines = "version = 1\nread = work/.envrc\nwrite = no\nwrite = work\n"
    user.make({"p": lines + "ignore_missing = yes", "strict": lines.replace("write = no", "")})
    printed = user.python("""
        import warnings
        from threadbox import Policy, PolicyError

        def refusal(promises="", **options):
            try:
                Policy(promises, **options)
            except PolicyError as error:
                return str(error)

        cures = {"a[": "add the ]", "*/x": "DIR/**/NAME", "**/a/b": "last name", "work/**": "**",
                 "*.{a,b}": "one rule for each", "[^a]": "[!", "[z-a]": "swap", "no/../x": "..",
                 "~/.ssh": "not expanded", "[[:digit:]]": "ASCII"}
        for pattern, cure in cures.items():
            assert cure in refusal(hide=pattern, ignore_missing=True), pattern
        assert "create it first" in refusal(read="no", write="work")
        assert "read rule on /" in refusal("rpath", read="work/no", write="work")

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            policy = Policy("", hide=["work/**/.env", "typo"], read=["work/.envrc"], write="work")
            Policy(policy, hide="quiet", ignore_missing=True)
        assert [("typo" in str(each.message), each.filename) for each in caught] == [
            (True, "<string>")
        ]
        Path("saved").write_text(policy.to_text())
        warnings.simplefilter("ignore")
        assert Policy.load("saved").rules == policy.rules
        for file in ("p", "strict"):
            assert Policy.load(file).rules["read"] == [f"{os.getcwd()}/work/.envrc"]

        texts = confined("", read=["work/*.txt", "no"], ignore_missing=True)
        print(texts(read, "work/x.txt"), texts(read, "work/y.md") != "ok")
        guarded = confined("", read="work/.envrc", write="work")
        print(guarded(write, "work/new"), guarded(write, "work/.envrc") != "ok")
        script = "true <work/a/.env || true >work/.envrc || echo refused"
        policy = Policy(
            "", on_violation="deny", hide="work/**/.env", read="work/.envrc", write="work"
        )
        threadbox.run(["sh", "-c", script], policy)
    """)
    assert printed == ["ok", "True", "ok", "True", "refused"]
