# SPDX-License-Identifier: MIT
"""One table of cases, which C, Python and Java must answer alike.

A runner reads a case a line, as fields separated by tabs: how to confine, the promises, the
operation, its argument, and then options as NAME=VALUE. It runs each in a thread of its
own, and prints "ok", "denied", or "error: " and the library's message.
COMPAT marks each case that the compat backend answers differently.
"""

from typing import NamedTuple


class Case(NamedTuple):
    promises: str
    options: str
    operation: str
    verdict: str
    how: str = "permissions"

    def line(self, places, mode="deny"):
        operation, _, argument = self.operation.partition(" ")
        options = [f"on_violation={mode}", *self.options.split()]
        return "\t".join([self.how, self.promises, operation, argument, *options]).format(**places)


# {dir} holds in/file, in/secret and out/. {port}, {other_port} and {dir}/socket are listening.
CASES = {
    "nothing": Case("", "", "compute", "ok"),
    "read": Case("rpath", "", "read {dir}/in/file", "ok"),
    "read_without_rpath": Case("wpath net", "", "read {dir}/in/file", "denied"),
    "write": Case("wpath", "", "write {dir}/out/new", "ok"),
    "write_without_wpath": Case("rpath", "", "write {dir}/out/never", "denied"),
    "chmod": Case("wpath", "", "chmod {dir}/out", "ok"),
    "chmod_without_wpath": Case("rpath", "", "chmod {dir}/out", "denied"),
    "connect": Case("net", "", "connect {port}", "ok"),
    "connect_without_net": Case("rpath unix", "", "connect {port}", "denied"),
    "unix": Case("gui", "", "unix {dir}/socket", "ok"),
    "unix_without_unix": Case("net rpath wpath", "", "unix {dir}/socket", "denied"),
    "spawn": Case("PROC,rpath,threading", "", "spawn", "ok"),
    "spawn_without_proc": Case("rpath threading", "", "spawn", "denied"),
    "thread": Case("threading", "", "thread", "ok"),
    "thread_without_threading": Case("proc", "", "thread", "denied"),
    "dev_null": Case("", "", "write /dev/null", "ok"),
    "baseline": Case("", "", "read /etc/ld.so.cache", "ok"),
    "no_baseline": Case("", "baseline=false", "read /etc/ld.so.cache", "denied"),
    "passwd": Case("net", "", "read /etc/passwd", "denied"),
    "read_rule": Case("", "read={dir}/in", "read {dir}/in/file", "ok"),
    "traversal": Case("", "read={dir}/out", "read {dir}/out/../in/file", "denied"),
    "read_rule_cannot_write": Case("", "read={dir}", "write {dir}/out/never", "denied"),
    "write_rule": Case("", "write={dir}/out", "write {dir}/out/new", "ok"),
    "outside_write_rule": Case("", "write={dir}/out", "write {dir}/in/never", "denied"),
    "chmod_under_write_rule": Case("", "write={dir}/out", "chmod {dir}/out", "ok"),
    "island": Case("", "write={dir} read={dir}/in", "write {dir}/in/never", "denied"),
    "hide": Case("rpath", "hide={dir}/in/secret", "read {dir}/in/secret", "denied"),
    "beside_hide": Case("rpath", "hide={dir}/in/secret", "read {dir}/in/file", "ok"),
    "execute_rule": Case("proc rpath threading", "execute={dir}/out", "spawn", "denied"),
    "connect_rule": Case("", "connect=127.0.0.1:{port}", "connect {port}", "ok"),
    "other_port": Case("", "connect=127.0.0.1:{port}", "connect {other_port}", "denied"),
    "port_rule": Case("", "connect=*:{port}", "connect {port}", "ok"),
    "outside_port_rule": Case("", "connect=*:{port}", "connect {other_port}", "denied"),
    "unix_rule": Case("", "connect=unix:{dir}/socket", "unix {dir}/socket", "ok"),
    "child_is_free": Case("threading", "", "read_in_thread {dir}/in/file", "ok"),
    "child_inherits": Case("threading", "inherit=true", "read_in_thread {dir}/in/file", "denied"),
    "complain": Case("", "complain=true", "read {dir}/in/file", "ok"),
    "in_scope": Case("", "", "read {dir}/in/file", "denied", "scope"),
    "after_scope": Case("", "", "read {dir}/in/file", "ok", "after_scope"),
    "narrower": Case("rpath net", "", "declare rpath", "ok"),
    "wider": Case("rpath", "", "declare rpath net", 'error: this thread is confined to "rpath"'),
    "bad_word": Case("rpath nett", "", "compute", 'error: unknown promise "nett"'),
    "missing_path": Case("", "read={dir}/absent", "compute", 'error: read "{dir}/absent"'),
    "bad_port": Case("", "connect=127.0.0.1:99999", "compute", 'error: connect "127.0.0.1:99999"'),
    "contradiction": Case("rpath", "read={dir}", "compute", 'error: read "{dir}": the rpath'),
}

CANNOT = "the compat backend cannot enforce"
COMPAT = {
    "child_is_free": "denied",
    "in_scope": f"{CANNOT} scopes",
    "after_scope": f"{CANNOT} scopes",
}
