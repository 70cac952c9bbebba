# SPDX-License-Identifier: MIT
"""Telling a program of its violations: in the log, in exceptions, and when it asks."""
