// SPDX-License-Identifier: GPL-2.0-or-later
#include "vms.h"

uint32_t *vms_of(const struct model *model)
{
	uint32_t *vms = NULL;

	hm_each(series, model->series) {
		if (series->key.type == SERIES_VCPU && model->threads[series->key.thread].process)
			set_add(&vms, model->threads[series->key.thread].process);
	}
	return vms;
}

bool *threads_of_vm(const struct model *model, uint32_t vm, bool vcpus_only)
{
	bool *flags = per_thread(model, bool);

	hm_each(series, model->series)
		flags[series->key.thread] |= model->threads[series->key.thread].process == vm &&
					     (!vcpus_only || series->key.type == SERIES_VCPU);
	return flags;
}
