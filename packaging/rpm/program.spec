# SPDX-License-Identifier: GPL-2.0-or-later

%description
@DESCRIPTION@

%post
@FUNCTIONS@
service_changed

%preun
@FUNCTIONS@
[ "$1" != 0 ] || service_remove

%files
/usr/bin/snag
%dir /etc/snag
%config(noreplace) /etc/snag/snag.conf
%config(noreplace) /etc/snag/watch.conf
/usr/lib/systemd/system/snag-watch.service
/usr/share/snag
/usr/share/bash-completion
%doc /usr/share/doc/snag
%doc /usr/share/man/man1/snag.1.gz
%doc /usr/share/man/man5/snag.conf.5.gz
