# SPDX-License-Identifier: MIT
"""What the --domain and --http rules allow. tbctl's syntax.c has checked their text."""

import ipaddress
import re
import shlex
import unicodedata
from dataclasses import dataclass
from urllib.parse import quote, unquote, unquote_to_bytes

WEB_PORTS = "80,443"
# Some servers decode a path more than once. No honest path is encoded as often as this.
DECODINGS_MAX = 4


@dataclass(frozen=True)
class Refusal:
    what: str
    cure: str


def is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def canonical_host(host: str) -> str | None:
    """Returns the one spelling in which hosts are compared and looked up, or None for no host."""
    if is_address(host):
        return None if "%" in host else str(ipaddress.ip_address(host))
    try:
        name = host.encode("idna").decode().lower().removesuffix(".")
    except UnicodeError:
        return None
    return name if re.fullmatch(r"[\w-]+(\.[\w-]+)*", name, re.ASCII) else None


def authority(host: str, port: int) -> str:
    """Spells a destination as a rule does."""
    return (f"[{host}]" if ":" in host else host) + ("" if port in (80, 443) else f":{port}")


def normal_path(path: str) -> str:
    """Gives each character one spelling. %2F stays apart from /, as servers disagree on it."""
    return "/".join(quote(unquote_to_bytes(part), "!$&'()+,;=:@") for part in path.split("/"))


def is_ambiguous(path: str) -> bool:
    """Returns whether some server could take the path to lead out of a directory that it names."""
    if re.search(r"#|%(?![0-9a-fA-F]{2})", path):
        return True
    for _ in range(DECODINGS_MAX):
        try:
            decoded = unicodedata.normalize("NFKC", unquote(path, errors="strict"))
        except UnicodeError:
            return True
        if decoded == path:
            return bool(re.search(r"[\x00-\x1f\x7f]|[/\\] *\.\.[. ]*([/\\;?#]|\Z)", path))
        path = decoded
    return True


@dataclass(frozen=True)
class Rule:
    host: str
    ports: str
    # A --domain rule has neither of these.
    methods: str = ""
    path: str = ""

    def names(self, host: str) -> bool:
        if self.host.startswith("*."):
            return host.endswith(self.host[1:])
        return host == canonical_host(self.host)

    def opens(self, port: int) -> bool:
        ranges = [part.split("-") for part in (self.ports or WEB_PORTS).split(",")]
        return self.ports == "*" or any(int(ends[0]) <= port <= int(ends[-1]) for ends in ranges)

    def allows(self, method: str, path: str) -> bool:
        if self.methods != "*" and method not in self.methods.split(","):
            return False
        if self.path.endswith("*"):
            return normal_path(path).startswith(normal_path(self.path[:-1]))
        return normal_path(path) == normal_path(self.path)


class Rules:
    def __init__(self, texts: list[str]) -> None:
        rules = [Rule(*text.split(" ")) for text in texts]
        self.domains = [rule for rule in rules if not rule.path]
        self.requests = [rule for rule in rules if rule.path]

    def narrows(self, host: str) -> bool:
        """Returns whether the host's requests are judged, on whichever port."""
        return any(rule.names(host) for rule in self.requests)

    def judge_destination(self, host: str, port: int) -> Refusal | None:
        if any(rule.names(host) and rule.opens(port) for rule in self.domains + self.requests):
            return None
        place = authority(host, port)
        return Refusal(f"a connection to {place}", f"add --domain {shlex.quote(place)}")

    def judge_request(self, method: str, host: str, port: int, target: str) -> Refusal | None:
        if not self.narrows(host):
            return None
        # The query is left out of messages too, because it may hold a secret.
        path = target.partition("?")[0]
        place = authority(host, port)
        what = f"{method} {place}{path}"
        if not re.fullmatch(r"[A-Z][A-Z-]* /[!-~]*", f"{method} {target}") or is_ambiguous(path):
            return Refusal(what, "servers could read it in several ways, so no rule allows it")
        # An HTTP rule without a port holds on those that --domain opens, too.
        is_open = any(rule.names(host) and rule.opens(port) for rule in self.domains)
        for rule in self.requests:
            on_port = rule.opens(port) or (is_open and not rule.ports)
            if rule.names(host) and on_port and rule.allows(method, path):
                return None
        return Refusal(what, f"add --http {shlex.quote(f'{method} {place}{normal_path(path)}')}")
