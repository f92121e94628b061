# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # packaging/build sets the variables
# The .deb packages.

deb_name() {
	name_of "$1" | tr 'A-Z_~' 'a-z\-.'
}

deb_architecture() {
	case $1:$MACHINE in
	dkms:*) echo all ;;
	*:x86_64) echo amd64 ;;
	*:aarch64) echo arm64 ;;
	*) die "snag does not run on $MACHINE" ;;
	esac
}

deb_relations() {
	case $1 in
	program) printf '%s\n' 'Section: admin' 'Suggests: snag-dkms' ;;
	dkms) printf '%s\n' 'Section: kernel' "Depends: snag (= $VERSION), dkms (>= 2.2.0.3)" ;;
	# DKMS would move the other package's file aside.
	module) printf '%s\n' 'Section: kernel' "Depends: snag (= $VERSION), kmod" 'Conflicts: snag-dkms' ;;
	esac
}

deb_control() {
	local kind=$1 root=$2 architecture

	architecture=$(deb_architecture "$kind")
	cat <<-END
		Package: $(deb_name "$kind")
		Source: snag
		Version: $VERSION
		Architecture: $architecture
		Maintainer: $MAINTAINER
		Installed-Size: $(du -sk --apparent-size "$root" | cut -f 1)
		Priority: optional
		$(deb_relations "$kind")
		Description: $(describe "$kind" | sed '2,$s/^/ /')
	END
}

# Writes the script $1, which runs the command $3 for the actions that match the pattern $2.
deb_script() {
	cat >"$1" <<-END
		#!/bin/sh
		set -e
		$(script_functions "$kind")

		case \$1 in
		$2) $3 ;;
		esac
	END
	chmod 755 "$1"
}

deb_scripts() {
	local kind=$1

	case $1 in
	program)
		printf '/etc/snag/%s.conf\n' snag watch >"$2/conffiles"
		deb_script "$2/postinst" configure service_changed
		deb_script "$2/prerm" remove service_remove
		;;
	dkms)
		deb_script "$2/postinst" 'configure | abort-*' "dkms_register $VERSION"
		deb_script "$2/prerm" 'remove | upgrade | deconfigure' dkms_unregister
		;;
	module)
		deb_script "$2/postinst" configure "prebuilt_changed $kernel"
		deb_script "$2/postrm" remove "prebuilt_changed $kernel"
		;;
	esac
}

deb_documents() {
	local kind=$1 root=$2 name documents

	name=$(deb_name "$kind")
	documents=$root/usr/share/doc/$name
	rm -f "$documents/LICENSE" # Debian keeps one copy, in common-licenses
	install -D -m 644 "$here/deb/copyright.txt" "$documents/copyright"
	printf 'snag (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' "$VERSION" \
		"$VERSION" "$MAINTAINER" "$(date -R -d "@$SOURCE_DATE_EPOCH")" |
		gzip -9n >"$documents/changelog.gz"
	[ ! -e "$here/deb/$kind.lintian-overrides" ] ||
		install -D -m 644 "$here/deb/$kind.lintian-overrides" \
			"$root/usr/share/lintian/overrides/$name"
}

build_deb() {
	local scratch=$1 out=$2 kind root

	need dpkg-deb deb
	for kind in "${kinds[@]}"; do
		root=$scratch/$kind
		cp -r "$work/$kind" "$root"
		# Debian's own place for units. Only a merged /usr makes it the same as the other.
		[ ! -e "$root/usr/lib/systemd" ] || mv "$root/usr/lib" "$root"
		deb_documents "$kind" "$root"
		mkdir "$root/DEBIAN"
		deb_control "$kind" "$root" >"$root/DEBIAN/control"
		deb_scripts "$kind" "$root/DEBIAN"
		(cd "$root" && find . -type f ! -path './DEBIAN/*' ! -path './etc/*' -printf '%P\n' |
			sort | xargs md5sum >DEBIAN/md5sums)
		# Ubuntu now defaults to zstd, which the dpkg of 16.04 cannot read.
		dpkg-deb --root-owner-group -Zgzip --build "$root" "$out" >/dev/null
	done
}
