# SPDX-License-Identifier: MIT
from support.host_user import user  # noqa: F401
