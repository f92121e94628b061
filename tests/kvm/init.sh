#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
#
# PID 1 of the inner guest: runs each line that comes on the console, and answers with its status.
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s /bin
mkdir /sys /tmp
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
for module in /modules/*.ko; do
	insmod "$module"
done
ip link set lo up
stty -echo
echo "status 0"
while read -r line; do
	eval "$line" </dev/null
	echo "status $?"
done
