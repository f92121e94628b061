/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Uprobes, in the form of Linux 6.13. */
#ifndef SNAG_COMPAT_UPROBES_H
#define SNAG_COMPAT_UPROBES_H

#include "kernel.h"

#include <linux/fs.h>
#include <linux/uprobes.h>

#ifdef SNAG_UPROBE_HANDLER__DATA
#define COMPAT_UPROBE_HANDLER_PARAMS struct pt_regs *regs, __u64 *data
#else
#define COMPAT_UPROBE_HANDLER_PARAMS struct pt_regs *regs
#endif

#ifdef SNAG_UPROBE_FILTER__CONTEXT
#define COMPAT_UPROBE_FILTER_PARAMS enum uprobe_filter_ctx context, struct mm_struct *mm
#else
#define COMPAT_UPROBE_FILTER_PARAMS struct mm_struct *mm
#endif

struct compat_uprobe {
	struct uprobe_consumer consumer;
	struct uprobe *handle;
	struct inode *inode;
	loff_t offset;
};

/* On an overlay, what is mapped is the file below. */
static inline struct inode *compat_mapped_inode(struct file *file)
{
#ifdef SNAG_REAL_INODE__HELPER
	return d_real_inode(file->f_path.dentry);
#else
	return file_inode(file);
#endif
}

static inline int compat_uprobe_register(struct compat_uprobe *probe, loff_t semaphore)
{
#if defined(SNAG_UPROBE__HANDLE)
	probe->handle = uprobe_register(probe->inode, probe->offset, semaphore, &probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
#elif defined(SNAG_UPROBE__REFCTR)
	return uprobe_register_refctr(probe->inode, probe->offset, semaphore, &probe->consumer);
#else
	return semaphore ? -EOPNOTSUPP :
			   uprobe_register(probe->inode, probe->offset, &probe->consumer);
#endif
}

/* Its handler may go on running until compat_uprobes_synchronize(). */
static inline void compat_uprobe_unregister(struct compat_uprobe *probe)
{
#ifdef SNAG_UPROBE__HANDLE
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
#else
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
#endif
}

static inline void compat_uprobes_synchronize(void)
{
#ifdef SNAG_UPROBE__HANDLE
	uprobe_unregister_sync();
#endif
}

#endif
