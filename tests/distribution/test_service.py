# SPDX-License-Identifier: MIT
"""The Django example as a systemd service: plain and hardened."""

import pytest

from support import debian
from support.debian import attempt, eventually, output

GUNICORN = "/srv/orders/bin/gunicorn --chdir /srv/orders --timeout 0 --no-control-socket app:app"
PLAIN = "--uid user -p StateDirectory=plain --setenv DATA=/var/lib/plain"


def journal(unit):
    run = output("systemctl show --value --property InvocationID", unit).strip()
    return output("sudo journalctl", f"_SYSTEMD_INVOCATION_ID={run}" if run else f"--unit={unit}")


@pytest.fixture(scope="module", params=["plain", "orders"], ids=["plain", "hardened"])
def unit(request):
    """Yields the unit's name, which is also that of its state directory."""
    unit = request.param
    try:
        if unit == "plain":
            output(f"sudo systemd-run --unit plain {PLAIN} {GUNICORN}")
        else:
            output("sudo systemctl start orders")
        debian.wait_for_orders(
            lambda: attempt("systemctl is-active", unit).returncode == 0, lambda: journal(unit)
        )
        yield unit
    finally:
        attempt("sudo systemctl stop", unit)


def test_an_order_is_committed(unit):
    debian.check_an_order_is_committed(f"tea for {unit}")
    assert "refused" not in journal(unit)


def test_a_command_is_refused_and_reported(unit):
    before = output("sudo tbctl log").count('denied "Orders"')
    debian.check_a_command_is_refused(f"/var/lib/{unit}/ran")
    assert output("sudo ls", f"/var/lib/{unit}/") == "orders.db\n"
    eventually(lambda: journal(unit), "the sandbox 'Orders' refused", "proc")
    assert output("sudo tbctl log").count('denied "Orders"') > before
    debian.check_an_order_is_committed("jam")
