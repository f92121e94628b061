# SPDX-License-Identifier: GPL-2.0-or-later
"""Judge the guest's kernel by its log and its taint flags."""

import re

# Anchored, since healthy boots log lines such as "Spectre V2 : WARNING: ...".
REPORT = re.compile(r"""
    ^(\[[^]]*\]\s?)*\s*     # time stamp and caller
    ( (watchdog:\ |NMI\ watchdog:\ )?BUG\b | kernel\ BUG | WARNING: | Oops | Kernel\ panic
    | general\ protection\ fault | invalid\ opcode: | divide\ error: | Internal\ error:
    | Unable\ to\ handle\ kernel | UBSAN: | KASAN: | kmemleak:\ \d+\ new
    | -+\[\ cut\ here
    | (rcu:\ )?INFO:\ (rcu_\w+\ .*stall | task\ .*\ blocked\ for | possible\ | inconsistent\ lock
                       | suspicious\ RCU | trying\ to\ register\ non-static)
    | \[\ (INFO|BUG):       # lockdep before 4.11
    )""", re.VERBOSE)

# Enough for a report's registers and call trace.
EXCERPT_LINES = 80
# The cause of a failed boot is printed just before the panic.
LEAD_LINES = 5
TAIL_LINES = 25

# Bits of /proc/sys/kernel/tainted that mean a fault, unlike an unsigned or out-of-tree module.
BAD_TAINTS = {4: "machine check", 5: "bad page", 7: "oops", 9: "warning", 14: "soft lockup"}


def first_report(log: str) -> str | None:
    """The log from its first report of a kernel fault, if it has one."""
    lines = log.splitlines()
    for number, line in enumerate(lines):
        if REPORT.match(line):
            return "\n".join(lines[max(number - LEAD_LINES, 0):number + EXCERPT_LINES])
    return None


def tail(log: str) -> str:
    return "\n".join(log.splitlines()[-TAIL_LINES:])


def bad_taints(tainted: int) -> list[str]:
    return [name for bit, name in BAD_TAINTS.items() if tainted & 1 << bit]
