# SPDX-License-Identifier: GPL-2.0-or-later
# The head of every package's spec.

# RHEL 7's rpm cannot read zstd, and a host in FIPS mode refuses MD5 digests.
%global _binary_payload w9.gzdio
%global _binary_filedigest_algorithm 8
%global _rpmformat 4

# The files are final: stripping the module again would remove its signature.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none

%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1

Release: 1
License: GPL-2.0-or-later
Group: Applications/System
AutoReqProv: no
