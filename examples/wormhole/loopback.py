# SPDX-License-Identifier: MIT
"""Points magic-wormhole, whose defaults are public relays, at relays on loopback."""

from typing import Any
from unittest.mock import patch

from wormhole.cli import cli

MAILBOX_PORT = 4000
TRANSIT_PORT = 4001


def configure(command: str, *arguments: str) -> Any:
    """Parses a `wormhole` command line without running it, as a reactor starts only once."""
    line = [
        f"--relay-url=ws://127.0.0.1:{MAILBOX_PORT}/v1",
        f"--transit-helper=tcp:127.0.0.1:{TRANSIT_PORT}",
        command,
        "--no-listen",
        "--hide-progress",
        *arguments,
    ]
    with patch.object(cli, "go", lambda _, config: config):
        return cli.wormhole.main(line, standalone_mode=False)
