/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The virtual machines in a recording that was made with --kvm. */
#ifndef SNAG_MODEL_VMS_H
#define SNAG_MODEL_VMS_H

#include "model.h"

/* An array of their processes. */
uint32_t *vms_of(const struct model *model);
/* A flag for each thread. */
bool *threads_of_vm(const struct model *model, uint32_t vm, bool vcpus_only);

#endif
