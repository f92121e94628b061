# SPDX-License-Identifier: GPL-2.0-or-later
Requires: snag = %{version}
Requires(post,postun): kmod
# DKMS would move this file aside.
Conflicts: snag-dkms

%description
@DESCRIPTION@

%post
@FUNCTIONS@
prebuilt_changed @KERNEL@

%postun
@FUNCTIONS@
[ "$1" != 0 ] || prebuilt_changed @KERNEL@

%files
%dir /lib/modules/@KERNEL@
%dir /lib/modules/@KERNEL@/updates
/lib/modules/@KERNEL@/updates/snag.ko
