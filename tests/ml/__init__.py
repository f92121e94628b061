# SPDX-License-Identifier: GPL-2.0-or-later
"""Real machine-learning stacks under snag: exact counts, the cost, and injected faults."""
