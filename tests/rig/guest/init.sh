#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
#
# /init of the initramfs: mount the root and job disks, then become supervise.sh.
# Any failure ends PID 1, and the rig reports the panic.
set -eu

# The shell finds its other applets through /proc/self/exe.
/bin/busybox mount -t proc proc /proc

for module in /modules/*.ko; do
	# Optional dependencies, such as crc32c-intel, may refuse this CPU.
	[ ! -e "$module" ] || insmod "$module" || true
done

mount -t devtmpfs devtmpfs /dev
# Some kernels probe asynchronously. vdf is the last disk.
for _ in $(seq 100); do
	[ ! -b /dev/vdf ] || break
	sleep 0.1
done

mount -t ext4 -o noatime /dev/vdc /root
mount -t tmpfs -o mode=755 tmpfs /root/run
mkdir /root/run/rig
mount -t ext4 -o noatime /dev/vdd /root/run/rig
mount -o move /dev /root/dev
mount -t proc proc /root/proc
exec switch_root /root /bin/busybox sh /run/rig/supervise.sh
