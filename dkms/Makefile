# SPDX-License-Identifier: GPL-2.0-or-later
# Builds snag.ko by hand in the tree that `make dkms-tree` assembles. kbuild itself reads Kbuild.

KERNELRELEASE ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KERNELRELEASE)/build

.PHONY: modules clean
modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@
