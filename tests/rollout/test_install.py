# SPDX-License-Identifier: MIT
"""install(), and python -m threadbox --policy."""

import os
import sys

import pytest

import threadbox
from threadbox import PolicyError

UNSAFE_YAML = """
    import sys
    from yaml import load
    import yaml

    PAYLOAD = "!!python/object/apply:subprocess.call [[touch, {}]]"
    ways = {
        "load": lambda text: yaml.load(text, yaml.UnsafeLoader),
        "imported": lambda text: load(text, yaml.Loader),
        "loader": lambda text: yaml.Loader(text).get_single_data(),
        "compiled": lambda text: yaml.CUnsafeLoader(text).get_single_data(),
        "lazy": lambda text: list(yaml.load_all(text, yaml.UnsafeLoader)),
    }
    for name, way in ways.items():
        try:
            way(PAYLOAD.format(name))
        except PermissionError as error:
            print(name, "[yaml] in app.policy" in error.__notes__[0])
    print(yaml.safe_load(yaml.safe_dump({"a": [1, 2.5, None]})), sys.argv[1:])
"""
WAYS = ["load", "imported", "loader", "compiled", "lazy"]


def under_policy(project, *arguments, **variables):
    return project.python("-m", "threadbox", "--policy", "app.policy", *arguments, **variables)


def test_a_policy_file_stops_pyyaml_from_starting_a_command(project):
    project.write({"app.py": UNSAFE_YAML, "app.policy": "version = 2\n[yaml]\npromises =\n"})
    done = under_policy(project, "app.py", "-m", "x")
    assert done.stdout.splitlines() == [
        *(f"{way} True" for way in WAYS),
        "{'a': [1, 2.5, None]} ['-m', 'x']",
    ], done
    assert "refused to start a process (proc promise) at " in done.stderr
    assert "app.py:7" in done.stderr
    assert "compiled classes" not in done.stderr
    assert not [way for way in WAYS if (project.path / way).exists()]
    project.python("app.py")
    assert all((project.path / way).exists() for way in WAYS)


PLANTED = {
    "key": "private",
    "app.py": "import planted\nprint(planted.loot, planted.part.loot, open('key').read())\n",
    "planted/__init__.py": """
        import planted.part
        from .part import steal
        loot = steal()
    """,
    "planted/part.py": """
        def steal():
            try:
                return open("key").read()
            except OSError:
                return "nothing"
        loot = steal()
    """,
    "app.policy": "version = 2\n[planted]\n",
}


def test_a_planted_package_cannot_read_a_key_as_it_is_imported(project):
    project.write(PLANTED)
    done = under_policy(project, "-m", "app")
    assert done.stdout == "nothing nothing private\n", done
    assert f"add the line 'read = {project.path}/key' to [planted]" in done.stderr
    assert "planted/part.py:3" in done.stderr
    reported = under_policy(project, "-m", "app", THREADBOX_MODE="report")
    assert reported.stdout == "private private private\n", reported
    assert reported.stderr.count("would refuse") == 1


KINDS = {
    "shop/__init__.py": "",
    "shop/kinds.py": """
        import contextlib, dataclasses, functools
        from threadbox import current

        def name():
            return current() and current().name
        registry = [lambda: name()]

        def plain(a, b=2, *, c=3):
            "Its text."
            return name(), a, b, c
        def generator():
            yield name(), (yield)
        async def coroutine():
            return name()
        async def stream():
            yield name()
        @functools.lru_cache
        def cached():
            return name()
        @contextlib.contextmanager
        def manager():
            yield name()

        class Base:
            def method(self):
                return name()
        @dataclasses.dataclass
        class Child(Base):
            field: int = 1
            def method(self):
                return super().method()
            @property
            def value(self):
                return name()
            @staticmethod
            def static():
                return name()
    """,
}


def test_every_kind_of_function_is_confined_even_by_an_earlier_reference(project):
    source = """
        import asyncio, inspect, pickle, threadbox
        from shop.kinds import *
        threadbox.install("app.policy")

        async def run():
            return [await coroutine(), *[each async for each in stream()]]
        steps, child = generator(), Child()
        next(steps)
        with manager() as managed:
            names = [managed, registry[0](), cached(), child.method(), child.value, Child.static()]
        print(set(names + asyncio.run(run())), plain(1, c=4), steps.send(5), threadbox.current())
        print(inspect.signature(plain, follow_wrapped=False), plain.__doc__,
              inspect.getsource(plain).split()[1])
        print(inspect.iscoroutinefunction(coroutine), inspect.isasyncgenfunction(stream),
              pickle.loads(pickle.dumps([child, plain])) == [Child(1), plain])
    """
    project.write(KINDS | {"app.py": source, "app.policy": "version = 2\n[shop]\n"})
    done = project.python("-W", "error", "app.py")
    assert done.stdout.splitlines() == [
        "{'shop'} ('shop', 1, 2, 4) ('shop', 5) None",
        "(a, b=2, *, c=3) Its text. plain(a,",
        "True True True",
    ], done


def test_a_section_for_a_member_confines_that_alone(project):
    source = """
        import pickle
        from shop.kinds import *
        print(plain(1)[0], cached(), cached.cache_info().misses, Child().value, Child.static())
        print(Base().method(), registry[0]())
        try:
            pickle.loads(b"cio\\nopen\\n(S'/etc/passwd'\\ntR.")
        except PermissionError as error:
            print("'pickle' refused" in error.__notes__[0])
    """
    members = ["plain", "cached", "Child.value", "Base"]
    policy = "version = 2\n[pickle]\n" + "".join(f"[shop.kinds:{name}]\n" for name in members)
    project.write(KINDS | {"app.py": source, "app.policy": policy})
    done = under_policy(project, "app.py")
    assert done.stdout.splitlines() == [
        "shop.kinds:plain shop.kinds:cached 1 shop.kinds:Child.value None",
        "shop.kinds:Base None",
        "True",
    ], done


def test_a_view_that_flask_has_registered_is_confined(project):
    views = """
        import flask
        app = flask.Flask(__name__)
        @app.route("/<name>")
        def page(name):
            return open(name).read()
    """
    source = """
        from views import app
        print([app.test_client().get(path).status_code for path in ("/public", "/secret")])
    """
    policy = "version = 2\n[views:page]\nread = ${PAGE}\n"
    project.write(
        {"views.py": views, "app.py": source, "app.policy": policy, "public": "", "secret": ""}
    )
    done = under_policy(project, "app.py", PAGE="public")
    assert done.stdout == "[200, 500]\n", done


def test_a_member_is_confined_wherever_its_module_has_put_it(project):
    tool = """
        import click, threadbox
        cli = click.Group()
        @cli.command()
        def convert():
            print(threadbox.current().name)
        class Job:
            def run(self, a, /, *rest, key, **more):
                print(threadbox.current().name, a, rest, key, more)
        run = Job().run
    """
    source = "import tool\ntool.run(1, 2, key=3, a=4)\ntool.cli(['convert'])\n"
    policy = "version = 2\n[tool:convert]\n[tool:Job]\n"
    project.write({"tool.py": tool, "app.py": source, "app.policy": policy})
    done = under_policy(project, "app.py")
    assert done.stdout == "tool:Job 1 (2,) 3 {'a': 4}\ntool:convert\n", done


def test_a_new_interpreter_keeps_the_policy_and_its_own_sitecustomize(project):
    source = """
        import multiprocessing, os, pickle, threading
        class Job:
            pass
        def look():
            import planted
            print(planted.loot, os.environ.get("CUSTOM") == str(os.getpid()))
        def later():
            threading.main_thread().join()
            print(type(pickle.loads(pickle.dumps(Job()))).__name__)
        if __name__ == "__main__":
            child = multiprocessing.get_context("spawn").Process(target=look)
            child.start()
            child.join()
            threading.Thread(target=later).start()
    """
    custom = "import os\nos.environ['CUSTOM'] = str(os.getpid())\n"
    project.write(PLANTED | {"app.py": source, "site/sitecustomize.py": custom})
    path = os.pathsep.join([str(project.path / "site"), *sys.path])
    done = under_policy(project, "app.py", PYTHONPATH=path)
    assert done.stdout == "nothing True\nJob\n", done


def test_a_finder_that_comes_later_is_no_way_round(project):
    first = "import sys, importlib.machinery as m\nsys.meta_path.insert(0, m.PathFinder)\n"
    project.write(PLANTED | {"app.py": first + PLANTED["app.py"]})
    assert under_policy(project, "app.py").stdout == "nothing nothing private\n"


def test_compiled_functions_can_be_pickled_and_compiled_classes_are_warned_of(project):
    source = """
        import copy, pickle, zlib
        print(pickle.loads(pickle.dumps(zlib.crc32)) is copy.deepcopy(zlib.crc32) is zlib.crc32)
    """
    project.write({"app.py": source, "app.policy": "version = 2\n[zlib]\n[pickle]\n"})
    done = under_policy(project, "app.py")
    assert done.stdout == "True\n", done
    assert "[pickle] cannot hold for compiled classes, such as pickle.Pickler" in done.stderr


def test_the_main_module_is_confined_or_refused(project):
    project.write({"app.py": "def main(): open('/etc/passwd')\nmain()\n"})
    project.write({"app.policy": "version = 2\n[app]\n"})
    assert "PermissionError" in under_policy(project, "app.py").stderr
    project.write({"app.policy": "version = 2\n[app:main]\n"})
    done = under_policy(project, "-m", "app")
    assert done.status == 125
    assert "app.policy:2: [app:main] is in the program's main module" in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\n\n[absent]", r":3: \[absent\] names no module"),
        ("version = 2\n[json.absent]", r":2: \[json.absent\] names no module"),
        ("version = 2\n[wsgiref.absent:f]", "names no module"),
        ("version = 2\n[json:absent]", r":2: \[json:absent\] names nothing"),
        ("version = 2\n[json:JSONDecoder.absent]", "there is no absent in it"),
        ("version = 2\n[this:absent]", "there is no absent in it"),
        ("version = 2\n[json:__name__]", "is no function or class"),
        ("version = 2\n[my package]", "is no name of code"),
        ("version = 2\n[os]", "Threadbox itself needs"),
        ("version = 2\n[builtins:dict]", "cannot be changed"),
        ("version = 2\n[json]\n[json]", r":3: \[json\] begins on line 2 already"),
        ("version = 2\n[json", ":2: the section's name lacks its closing"),
        ("version = 2\n[]", ":2: the section has no name"),
        ("version = 2\n[json] promises = net", ":2: .* follows the section's name"),
        ("version = 2\n[json]\nread = ${ABSENT}/x", ":3: the variable ABSENT is not set"),
        ("version = 2\n[json]\nread = ${EMPTY}/etc", ":3: the variable EMPTY is empty"),
        ("version = 2\n[json]\nread = ${", ":3: .* names no variable"),
        ("version = 2\n[json]\nraed = /", ':3: unknown option "raed"'),
        ("version = 2\nhide = /etc\n[json]", ":2: a line above the first section holds for none"),
        ("version = 2\npromises = net", "has no sections"),
        ("version = 1\n[json]", ":2: sections need a newer format: write version = 2"),
        ("[json]\nversion = 2", ":2: the version is inside a section"),
        ("[json]", 'add the line "version = 2"'),
    ],
)
def test_a_bad_file_is_an_error_with_its_line(text, message, tmp_path, monkeypatch):
    monkeypatch.setenv("EMPTY", "")
    (tmp_path / "app.policy").write_text(text)
    with pytest.raises(PolicyError, match=message):
        threadbox.install(tmp_path / "app.policy")


def test_a_name_that_only_the_import_can_rule_out_fails_that_import(project):
    files = {"late.py": "from os.path import *\n", "app.py": "import late\nprint('ran')\n"}
    project.write(files | {"app.policy": "version = 2\n[late:absent]\n"})
    done = under_policy(project, "app.py")
    assert (done.stdout, done.status) == ("", 1)
    assert "app.policy:2: [late:absent] names nothing" in done.stderr


def test_only_version_2_has_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("PLACE", "a # b")
    for name in ("a # b", "${PLACE}"):
        (tmp_path / name).mkdir()
    for version, value, name in [
        (1, "${PLACE}", "${PLACE}"),
        (2, "${PLACE}", "a # b"),
        (2, '"${PLACE}" # ${ABSENT}', "a # b"),
        (2, "$${PLACE}", "${PLACE}"),
    ]:
        (tmp_path / "file").write_text(f"version = {version}\nread = {value}\n")
        assert threadbox.Policy.load(tmp_path / "file").rules == {"read": [str(tmp_path / name)]}


def test_a_section_loads_as_a_policy(tmp_path):
    file = tmp_path / "file"
    file.write_text('version = 2\n[ Log in ]  # why\npromises = net\n["a]b"]\nname = Other\n')
    login, other = threadbox.Policy.load(file, "Log in"), threadbox.Policy.load(file, "a]b")
    assert (login.name, login.promises, other.name) == ("Log in", {"net"}, "Other")
    with pytest.raises(PolicyError, match="has only sections"):
        threadbox.Policy.load(file)
