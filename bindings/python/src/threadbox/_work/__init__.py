# SPDX-License-Identifier: MIT
"""A piece of work, such as a request, and the confinement that goes wherever it goes."""
