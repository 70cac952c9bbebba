# SPDX-License-Identifier: MIT
"""The pytest plugin. With --threadbox, a violation fails the test in which it happened.

pytest loads this in every run, so it imports threadbox only once the flag or the fixture is used.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from threadbox import Violation

# A flood of violations must not fill the memory, or the report.
SHOWN = 20


class Watcher:
    """Keeps the violations that no test has expected, until they are put in a report."""

    def __init__(self) -> None:
        from threadbox._violations import report

        self.unexpected: dict[str, None] = {}
        self.expectations: list[tuple[dict[str, object], list[Violation]]] = []
        # Asking also takes the violations that the calling thread has had in a scope.
        self.catch_up = report.last_violation
        self.catch_up()
        report.listeners.append(self.note)

    def close(self) -> None:
        from threadbox._violations import report

        report.listeners.remove(self.note)

    def note(self, violation: Violation, _details: object) -> None:
        for fields, seen in reversed(self.expectations):
            if all(getattr(violation, name) == value for name, value in fields.items()):
                seen.append(violation)
                return
        if len(self.unexpected) < SHOWN:
            self.unexpected[f"threadbox: {violation}"] = None

    def take(self) -> str:
        self.catch_up()
        lines, self.unexpected = self.unexpected, {}
        return "\n".join(lines)

    def blame(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if not (text := self.take()):
            return
        if report.failed:
            report.sections.append(("Threadbox violations", text))
        elif not hasattr(report, "wasxfail"):
            report.outcome, report.longrepr = "failed", text

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        self.blame((yield).get_result())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        self.blame((yield).get_result())


WATCHER = "threadbox-watcher"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--threadbox",
        action="store_true",
        help="fail each test in which a Threadbox sandbox is violated, and never kill pytest",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may import the application, whose policies must not kill."""
    if getattr(early_config.known_args_namespace, "threadbox", False):
        _start(early_config)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("threadbox") and not config.pluginmanager.has_plugin(WATCHER):
        _start(config)


def _start(config: pytest.Config) -> None:
    if reason := _why_blind():
        raise pytest.UsageError(f"--threadbox would see no violation: {reason}")
    from threadbox._native import lib

    lib.threadbox_spare_kills()
    watcher = Watcher()
    config.pluginmanager.register(watcher, WATCHER)
    config.add_cleanup(watcher.close)


def _why_blind() -> str | None:
    import threadbox

    try:
        threadbox.backend()
        from threadbox._policy import is_off

        return "THREADBOX_MODE is off: unset it" if is_off() else None
    except threadbox.ThreadboxError as error:
        return str(error)


@pytest.fixture
def expect_violation(
    request: pytest.FixtureRequest,
) -> Callable[..., contextlib.AbstractContextManager[list[Violation]]]:
    """`with expect_violation(promise="net") as seen:` fails unless the block has such a violation.

    The keywords are attributes of a Violation. Those that match go into `seen`, and fail no test.
    """
    if reason := _why_blind():
        pytest.fail(f"no violation can happen here: {reason}", pytrace=False)
    found = request.config.pluginmanager.get_plugin(WATCHER)
    watcher = found if isinstance(found, Watcher) else Watcher()
    if watcher is not found:
        request.addfinalizer(watcher.close)

    @contextlib.contextmanager
    def expect(**fields: object) -> Iterator[list[Violation]]:
        from threadbox import Violation

        if unknown := fields.keys() - Violation.__annotations__.keys():
            raise TypeError(f"a Violation has no attribute {min(unknown)!r}: check the keyword")
        seen: list[Violation] = []
        watcher.catch_up()
        watcher.expectations.append((fields, seen))
        try:
            yield seen
        finally:
            watcher.catch_up()
            watcher.expectations.pop()
        if not seen:
            pytest.fail(f"the block had no violation that matches {fields}", pytrace=False)

    return expect
