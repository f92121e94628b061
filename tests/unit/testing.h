/* SPDX-License-Identifier: GPL-2.0-or-later */
/* cmocka, with the headers that it expects to come first. */
#ifndef SNAG_TESTS_TESTING_H
#define SNAG_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* snag has its own */

#endif
