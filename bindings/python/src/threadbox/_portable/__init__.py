# SPDX-License-Identifier: MIT
"""What works on any system, also one where the compiled parts are missing."""
