# SPDX-License-Identifier: GPL-2.0-or-later
"""The applications, each with its load and its faults."""
