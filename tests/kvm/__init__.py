# SPDX-License-Identifier: GPL-2.0-or-later
"""A QEMU/KVM guest inside the rig's guest, which is its host."""
