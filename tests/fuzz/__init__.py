# SPDX-License-Identifier: GPL-2.0-or-later
"""The fuzz targets' seeds and their driver."""
