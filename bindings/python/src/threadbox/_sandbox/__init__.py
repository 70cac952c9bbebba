# SPDX-License-Identifier: MIT
"""Putting threads, functions and blocks in sandboxes."""
