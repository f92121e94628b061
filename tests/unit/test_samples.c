// SPDX-License-Identifier: GPL-2.0-or-later
/* The packing of a series' figures loses nothing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "model/samples.h"

static void every_form_comes_back_as_it_was(void **state)
{
	static const struct sample forms[] = {
		{ 0 },
		{ 0, 0.25F, 1 },
		{ 1, 1e-9F, 2, { 1, 1, 1 } },
		{ 3, 0, 255, { 15, 14, 13, 12 } },
		{ 6, 7, 256, { 16, 1 } },
		{ 2, -1, 0.5F, { 0.5F } },
		{ UINT32_MAX, 1e30F, 1e30F, { 1e30F } },
		{ 0, 1, -1, { -1 } },
	};
	struct samples samples = { 0 };
	size_t count = 1000, seen = 0;

	for (size_t i = 0; i < count; i++)
		samples_add(&samples, &forms[i % ARRAY_SIZE(forms)]);
	for_each_sample(walk, &samples)
		assert_memory_equal(&walk.sample, &forms[seen++ % ARRAY_SIZE(forms)],
				    sizeof(*forms));
	assert_int_equal(seen, count);
	samples_free(&samples);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_form_comes_back_as_it_was) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
