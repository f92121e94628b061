/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Failing and counting the module's requests for memory, mappings and tracepoints. */
#ifndef SNAG_KUNIT_FAULTS_H
#define SNAG_KUNIT_FAULTS_H

#include <linux/types.h>

/* Grants this many more requests, and refuses the one after. */
void faults_refuse_after(int granted);
/* Returns whether a request was refused. */
bool faults_disarm(void);
/* How many things were granted and not given back. */
int faults_held(void);

#endif
