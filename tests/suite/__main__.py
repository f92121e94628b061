# SPDX-License-Identifier: GPL-2.0-or-later
"""Run the named test modules, and print a TAP line for each test: python3 -m suite NAME..."""

import sys
import traceback
import unittest


class Tap(unittest.TestResult):
    passing = None

    def line(self, verdict, test, note=""):
        print(f"{verdict} - {test.id().removeprefix('suite.')}{note}", flush=True)

    def startTest(self, test):
        self.passing = test

    def stopTest(self, test):
        """Not addSuccess(), which unittest leaves out when a part of a test was skipped."""
        if self.passing is test:
            self.line("ok", test)

    def addSkip(self, test, reason):
        if test is self.passing:
            self.passing = None
        self.line("ok", test, f" # SKIP {reason}")

    def addError(self, test, error):
        self.passing = None
        self.errors.append((test, ""))
        self.line("not ok", test)
        for line in "".join(traceback.format_exception(*error)).splitlines():
            if "/unittest/" not in line:
                print("#", line, flush=True)

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(subtest, error)


result = Tap()
unittest.defaultTestLoader.loadTestsFromNames(f"suite.test_{name}"
                                              for name in sys.argv[1:]).run(result)
sys.exit(bool(result.errors))
