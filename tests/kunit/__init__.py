# SPDX-License-Identifier: GPL-2.0-or-later
"""KUnit suites for the module, and the kernel that they run on. The entry point is `run`."""
