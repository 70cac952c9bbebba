# SPDX-License-Identifier: MIT
"""What a program is told of a violation."""


class Violation:
    """Something that a sandbox refused or, in report mode, would have. str() gives a sentence."""

    __module__ = "threadbox"

    sandbox: str | None
    """The sandbox's name."""
    promise: str | None
    """The promise that covers it, or None if no sandbox allows it."""
    operation: str
    """Such as "read", "connect" or "fork"."""
    target: str | None
    """The path or the address."""
    cure: str | None
    """The argument to add, such as `read=['/etc/motd']` or `'net'`, if any helps."""
    refused: bool
    """False if the operation was let through."""
    count: int
    """How often the process has met it."""
    filename: str | None = None
    """With `lineno`, the application's line, where that is known."""
    lineno: int | None = None

    _phrase: str
    # This is the end of the sentence, which says what to do.
    _advice: str
    # A later violation has a higher number.
    _order: int

    def __str__(self) -> str:
        sandbox = f"the sandbox {self.sandbox!r}" if self.sandbox else "a sandbox"
        verdict = "refused" if self.refused else "would refuse"
        target = f" {self.target!r}" if self.target else ""
        promise = f" ({self.promise} promise)" if self.promise else ""
        place = f" at {_printable(self.filename)}:{self.lineno}" if self.filename else ""
        return f"{sandbox} {verdict} to {self._phrase}{target}{promise}{place}: {self._advice}"

    def __repr__(self) -> str:
        names = ("sandbox", "promise", "operation", "target", "cure", "refused")
        return f"Violation({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
