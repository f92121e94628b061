# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line of tests/scenarios/run."""

import argparse
import sys
from pathlib import Path

from rig.host import RigError

from . import catalogue, record, score

SENSORS = ("bpf", "kmod", "proc")


def _sensors(text: str) -> list[str]:
    if not set(text.split(",")) <= set(SENSORS):
        raise argparse.ArgumentTypeError(f"the sensors are {', '.join(SENSORS)}")
    return text.split(",")


def _patterns(text: str) -> list[str]:
    for pattern in text.split(","):
        if not catalogue.plan([pattern], 1, 1):
            raise argparse.ArgumentTypeError(f"nothing is called {pattern}; see `run list`")
    return text.split(",")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tests/scenarios/run",
                                     description="The scenario suite. See docs/scenarios.md.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="name the scenarios")
    add = commands.add_parser("record", help="carry out runs in guests").add_argument
    add("--out", type=Path, required=True, metavar="DIR")
    add("--runs", type=int, default=1, metavar="N", help="of each fault; default: %(default)s")
    add("--control-runs", type=int, default=0, metavar="N", help="in all; default: %(default)s")
    add("--sensors", type=_sensors, default=list(SENSORS), metavar="NAME,...")
    add("--only", type=_patterns, default=["*"], metavar="NAME,...",
        help="applications, scenarios, or patterns of scenarios")
    add("--kernel", default="6.12", metavar="NAME", help="default: %(default)s")
    commands.add_parser("score", help="judge the verdicts").add_argument("directory", type=Path)
    return parser


def _run(options: argparse.Namespace) -> bool:
    if options.command == "score":
        return score.score(options.directory)
    if options.command == "record":
        plan = catalogue.plan(options.only, options.runs, options.control_runs)
        return record.record(plan, options.kernel, options.sensors, options.out)
    for app in catalogue.APPLICATIONS.values():
        for name, scenario in catalogue.scenarios_of(app).items():
            print(name, "(control)" if scenario.is_control else "(fault)")
    return True


def main() -> int:
    try:
        return 0 if _run(_parser().parse_args()) else 1
    except (RigError, OSError) as error:
        print(f"scenarios: {error}", file=sys.stderr)
        return 1
