// SPDX-License-Identifier: GPL-2.0-or-later
/* A program or library that a target has mapped, as it is read for probes and for names of locks. */
#include <fcntl.h>

#include "capture/symbols.h"
#include "fake_host.h"
#include "harness.h"
#include "probes/image.h"

#define LOADED_AT 0x400000

static void find_probes(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct probe_options options = { .ml = true };
	struct function_list functions = { 0 };
	struct image image;

	probe_options_add_call(&options, "fuzzed:*");
	function_list_make(&functions, &options);
	image_read(&image, fd, "/lib/fuzzed.so", functions.rows);
	if (image.probes[0])
		note_accepted();
	image_clear(&image);
	function_list_free(&functions);
	probe_options_free(&options);
}

static void name_locks(const char *path)
{
	static const char maps[] = "/maps\0"
				   "400000-500000 rw-p 00000000 08:01 7 /lib/fuzzed.so";
	static struct writer *writer;
	struct symbols symbols = { 0 };

	writer = writer ?: writer_open(recording_create(NULL, false));
	fake_host(maps, sizeof(maps), path);
	for (uint64_t offset = 0; offset < 0x4000; offset += 0x100)
		symbols_want(&symbols, FAKE_PID, LOADED_AT + offset, 1);
	symbols_finish(&symbols, writer);
	symbols_clear(&symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = input_file(data, size);

	find_probes(path);
	name_locks(path);
	return 0;
}
