# SPDX-License-Identifier: GPL-2.0-or-later
BuildArch: noarch
Requires: snag = %{version}, gcc, make
Requires(post,preun): dkms >= 2.2.0.3

%description
@DESCRIPTION@

%post
@FUNCTIONS@
dkms_register %{version}

%preun
@FUNCTIONS@
# In an upgrade, the new package has already taken this version's place.
[ "$1" != 0 ] || dkms_unregister

%files
/usr/src/snag-%{version}
