# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # packaging/build sets the variables
# The .rpm packages. <kind>.spec holds what is particular to each.

rpm_spec() {
	local kind=$1

	cat "$here/rpm/common.spec"
	cat <<-END
		Name: $(name_of "$kind")
		Version: $VERSION
		Packager: $MAINTAINER
		Summary: $(describe "$kind" | head -n 1)
	END
	sed -e "/^@DESCRIPTION@$/{r $2/description" -e 'd}' \
		-e "/^@FUNCTIONS@$/{r $2/functions" -e 'd}' \
		-e "s/@KERNEL@/$kernel/g" "$here/rpm/$kind.spec"
	cat <<-END

		%install
		cp -a $work/$kind/. %{buildroot}

		%changelog
		* $(date -d "@$SOURCE_DATE_EPOCH" '+%a %b %d %Y') $MAINTAINER - $VERSION-1
		- Release $VERSION
	END
}

build_rpm() {
	local scratch=$1 out=$2 kind

	need rpmbuild rpm
	for kind in "${kinds[@]}"; do
		script_functions "$kind" | sed 's/%/%%/g' >"$scratch/functions"
		describe "$kind" | tail -n +2 >"$scratch/description"
		rpm_spec "$kind" "$scratch" >"$scratch/$kind.spec"
		rpmbuild -bb --nodeps --target "$MACHINE-linux" --define "_topdir $scratch" \
			--define "_tmppath $scratch" --dbpath "$scratch/db" "$scratch/$kind.spec" \
			>"$scratch/log" 2>&1 || die "rpmbuild failed: $(cat "$scratch/log")"
	done
	mv "$scratch"/RPMS/*/*.rpm "$out"
}
