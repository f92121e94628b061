# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # packaging/build sets the variables
# The tarball, for hosts with neither dpkg nor rpm.

build_tarball() {
	local scratch=$1 out=$2 name=snag-$VERSION-$MACHINE top

	top=$scratch/$name
	mkdir -p "$top/files/share/snag" "$top/modules"
	cp -r "$work"/program/usr/* "$top/files"
	cp -r "$work/dkms/usr/src/snag-$VERSION" "$top/module-source"
	install -m 755 "$here/tarball/install" "$top"
	install -m 755 "$here/tarball/uninstall" "$top/files/share/snag"
	install -m 644 "$here"/{module,service}.sh "$here"/{snag,watch}.conf "$top/files/share/snag"
	[ -z "$kernel" ] ||
		install -D -m 644 "$work/module/lib/modules/$kernel/updates/snag.ko" \
			"$top/modules/$kernel/snag.ko"
	repeatable_tar -C "$scratch" "$name" | gzip -9n >"$out/$name${kernel:+-for-$kernel}.tar.gz"
}
