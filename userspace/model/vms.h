/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The virtual machines in a recording that was made with --kvm, and which of them a guest is. */
#ifndef SNAG_MODEL_VMS_H
#define SNAG_MODEL_VMS_H

#include "model.h"

struct vm_match {
	uint32_t vm; /* the host's process, or 0 */
	double shift_s; /* when the host's recording began, on the guest's timeline */
	bool is_guessed; /* it fits badly, or another fits as well */
};

/* Once a host's recordings are loaded. */
void mark_vms(struct model *model);
bool has_vms(const struct model *model);
/* Like-named processes are, unless they are VMs. */
bool are_one_service(const struct process *one, const struct process *other);
/* A flag for each thread. */
bool *threads_of_vm(const struct model *model, uint32_t vm, bool vcpus_only);
struct vm_match find_vm(const struct model *guest, const struct model *host);

#endif
