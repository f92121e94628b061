# SPDX-License-Identifier: GPL-2.0-or-later
"""snag's plugin for sos. Link it into sos's own plugins as snag.py.

RHEL 7's sos runs on Python 2, so the types are in comments.
"""

import os

try:
    from sos.report.plugins import DebianPlugin, Plugin, RedHatPlugin, UbuntuPlugin
except ImportError:  # sos 3
    from sos.plugins import DebianPlugin, Plugin, RedHatPlugin, UbuntuPlugin


class Snag(Plugin, RedHatPlugin, DebianPlugin, UbuntuPlugin):  # type: ignore[misc]
    """What snag has recorded of slowdowns"""

    short_desc = "What snag has recorded of slowdowns"
    plugin_name = "snag"
    profiles = ("performance", "system")
    commands = ("snag",)

    def setup(self):
        # type: () -> None
        """`sos clean` drops the bundle, as it does any binary file, and keeps the text."""
        bundle = os.path.join(self.get_cmd_output_path(), "bundle.tar.gz")
        self.add_copy_spec("/etc/snag/*.conf")
        self.add_journal(units="snag-watch")
        self.add_cmd_output(["snag --version", "snag probe"])
        self.add_cmd_output("snag bundle -o " + bundle, suggest_filename="bundle.log")
        for name in "diagnosis.txt", "incidents.txt":
            self.add_cmd_output("tar -xzOf " + bundle + " snag-bundle/" + name,
                                suggest_filename=name)
