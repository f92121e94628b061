# SPDX-License-Identifier: GPL-2.0-or-later
"""Measured figures, on their way from a guest and into a table."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

MARK = "figure "


class Figure(NamedTuple):
    what: str
    collector: str
    value: float


Figures = Iterator[Figure]


def send(figures: Iterable[Figure]) -> None:
    for figure in figures:
        print(MARK + json.dumps(figure), flush=True)


def receive(line: str) -> Figure | None:
    return Figure(*json.loads(line.removeprefix(MARK))) if line.startswith(MARK) else None


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2) + 0:.3g}"


def _cell(values: list[float]) -> str:
    if not values:
        return ""
    low, high = _number(min(values)), _number(max(values))
    return _number(median(values)) + (f" ({low} to {high})" if low != high else "")


def print_table(title: str, figures: Iterable[Figure]) -> None:
    """As Markdown. A cell is the median, and the range."""
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for figure in figures:
        rows[figure.what][figure.collector].append(figure.value)
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))
    for line in ([title, *columns], ["---"] * (len(columns) + 1),
                 *([what, *(_cell(row[name]) for name in columns)] for what, row in rows.items())):
        print("|", " | ".join(line), "|")
    print(flush=True)
