// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording whose pages cannot reach the file, since another process holds it. */
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/memory.h"
#include "store/spool.h"
#include "store/sql.h"
#include "store/writer.h"
#include "testing.h"

#define FACT_BYTES 60000

static char directory[] = "/tmp/snag-test-XXXXXX";
static char *path;
static struct recording *recording;
static struct writer *writer;
static int intervals, line;
static pid_t reader;

/* It is forked before the spool has a thread. */
static void read_when_told(int fd)
{
	char word;

	if (read(fd, &word, 1) == 1 && recording_open(path) && write(fd, &word, 1) == 1)
		recv(fd, &word, 1, 0);
	_exit(0);
}

static int set_up(void **state)
{
	int ends[2];
	char word = 0;

	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	reader = fork();
	close(ends[!reader]);
	line = ends[!!reader];
	if (!reader)
		read_when_told(line);
	recording = recording_create(path, true);
	writer = writer_open(recording);
	intervals = 0;
	return write(line, &word, 1) != 1 || read(line, &word, 1) != 1;
}

static int add_interval(void)
{
	AUTO_FREE char *key = format("%d", intervals),
		       *text = format("%0*d", FACT_BYTES, intervals);

	writer_fact(writer, key, text);
	if (writer_commit(writer, intervals, intervals + 1, 1))
		return -1;
	intervals++;
	return 0;
}

static void check_intervals(const struct recording *in)
{
	assert_true(recording_is_sound(in));
	assert_int_equal(sql_number(in->db, "SELECT count(*) FROM ticks"), intervals);
	assert_int_equal(sql_number(in->db, "SELECT sum(key + 0 = value + 0) FROM meta"),
			 intervals);
}

static void check_file(void)
{
	close(line);
	waitpid(reader, NULL, 0);
	assert_int_equal(recording_close(recording), 0);
	assert_false(spools_are_full());
	recording = recording_open(path);
	assert_non_null(recording);
	check_intervals(recording);
	recording_close(recording);
	unlink(path);
}

static void commits_wait_in_memory(void **state)
{
	while (!spools_are_full())
		assert_int_equal(add_interval(), 0);
	assert_in_range(intervals * FACT_BYTES, SPOOL_FULL_BYTES * 0.9, SPOOL_FULL_BYTES);
	assert_false(recording_has_settled(recording));
	check_intervals(recording);
	assert_int_equal(writer_close(writer), 0);
	check_file();
}

static void memory_is_capped_and_what_was_committed_is_kept(void **state)
{
	while (!add_interval())
		assert_true((long)intervals * FACT_BYTES < SPOOL_MAX_BYTES);
	assert_true(spools_are_full());
	assert_non_null(strstr(failure_cause(), "no more fits in memory"));
	assert_int_equal(writer_close(writer), -1);
	check_file();
}

static void an_open_interval_is_dropped_though_it_was_spilled(void **state)
{
	AUTO_FREE char *huge = format("%0*d", 8 << 20, 0);

	assert_int_equal(add_interval(), 0);
	writer_fact(writer, "0.0", huge);
	assert_int_equal(writer_close(writer), 0);
	check_file();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(commits_wait_in_memory, set_up),
		cmocka_unit_test_setup(memory_is_capped_and_what_was_committed_is_kept, set_up),
		cmocka_unit_test_setup(an_open_interval_is_dropped_though_it_was_spilled, set_up),
	};
	int failures;

	path = format("%s/made.snag", mkdtemp(directory));
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	rmdir(directory);
	return failures;
}
