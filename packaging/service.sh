# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# What the program's packages do about snag-watch.service. None ever enables or starts it.

is_system_prefix() {
	[ "$1" = /usr ] || [ "$1" = /usr/local ]
}

# A watch that is running goes on with the new program.
service_changed() {
	[ -d /run/systemd/system ] || return 0
	systemctl daemon-reload || true
	systemctl try-restart snag-watch.service || true
}

service_remove() {
	[ -d /run/systemd/system ] || return 0
	systemctl stop snag-watch.service || true
	systemctl --quiet disable snag-watch.service || true
}
