// SPDX-License-Identifier: GPL-2.0-or-later
#include "hypervisor.h"

#include <string.h>

#include "base/files.h"

#ifdef __x86_64__

#include <cpuid.h>

#define IS_GUEST (1U << 31)
#define HYPERVISOR_LEAF 0x40000000
/* KVM moves to here when it also poses as Hyper-V. */
#define SECOND_LEAF 0x40000100
#define KVM_STEAL_TIME (1U << 5)

static const char *const signatures[][2] = {
	{ "KVMKVMKVM", "KVM" },		  { "VMwareVMware", "VMware" },
	{ "Microsoft Hv", "Hyper-V" },	  { "XenVMMXenVMM", "Xen" },
	{ "VBoxVBoxVBox", "VirtualBox" }, { "TCGTCGTCGTCG", "QEMU" },
	{ "bhyve bhyve ", "bhyve" },
};

static struct hypervisor at_leaf(unsigned int leaf)
{
	struct hypervisor found = { 0 };
	unsigned int features, words[3];

	__cpuid(leaf, features, words[0], words[1], words[2]);
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++) {
		if (!strncmp((const char *)words, signatures[i][0], sizeof(words)))
			found.name = signatures[i][1];
	}
	__cpuid(leaf + 1, features, words[0], words[1], words[2]);
	found.offers_steal = found.name == signatures[0][1] && (features & KVM_STEAL_TIME);
	return found;
}

struct hypervisor find_hypervisor(void)
{
	unsigned int unused, flags;
	struct hypervisor found;

	__cpuid(1, unused, unused, flags, unused);
	if (!(flags & IS_GUEST))
		return (struct hypervisor){ 0 };
	found = at_leaf(SECOND_LEAF);
	found = found.name ? found : at_leaf(HYPERVISOR_LEAF);
	found.name = found.name ?: "unknown";
	return found;
}

#else

struct hypervisor find_hypervisor(void)
{
	AUTO_FREE char *vendor = read_text("/sys/class/dmi/id/sys_vendor");

	if (file_says("/sys/hypervisor/type", "xen"))
		return (struct hypervisor){ .name = "Xen" };
	if (vendor && strstr(vendor, "VMware"))
		return (struct hypervisor){ .name = "VMware" };
	return (struct hypervisor){ .name = vendor && strstr(vendor, "QEMU") ? "QEMU" : NULL };
}

#endif
