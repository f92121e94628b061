# SPDX-License-Identifier: GPL-2.0-or-later
"""Real applications, injected faults, and the scoring of the verdicts on them."""
