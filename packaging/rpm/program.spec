# SPDX-License-Identifier: GPL-2.0-or-later

%description
@DESCRIPTION@

%files
/usr/bin/snag
%dir /etc/snag
%config(noreplace) /etc/snag/snag.conf
/usr/share/bash-completion
%doc /usr/share/doc/snag
%doc /usr/share/man/man1/snag.1.gz
%doc /usr/share/man/man5/snag.conf.5.gz
