# SPDX-License-Identifier: MIT
import tempfile
from pathlib import Path

import pytest

from support.host_user import USERS, User


@pytest.fixture
def user():
    """A user without privilege, whose home lies outside the places that the preset replaces."""
    parent = "/home" if 0 in USERS else Path.home()
    with tempfile.TemporaryDirectory(prefix="threadbox-home-", dir=parent) as home:
        user = User(USERS[-1], Path(home).resolve())
        user.make({".gitconfig": "[user]\nname = a\nemail = a@example.org\n", "work/.keep": ""})
        yield user
