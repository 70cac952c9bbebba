# SPDX-License-Identifier: MIT
"""Adapters for libraries that tell threads apart, so that a call can move to a worker."""
