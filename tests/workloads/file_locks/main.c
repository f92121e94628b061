// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * file_locks FLOCKED POSIX_LOCKED: the children "flock-holder" and "posix-holder" each lock one
 * file for good, and the threads "flock-waiter" and "posix-waiter" of their parent wait for them.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

#include "../common.h"

static void *lock_whole(void *path)
{
	int fd = must(open(path, O_RDWR | O_CREAT, 0600));

	must(flock(fd, LOCK_EX));
	return NULL;
}

static void *lock_range(void *path)
{
	int fd = must(open(path, O_RDWR | O_CREAT, 0600));

	must(lockf(fd, F_LOCK, 0));
	return NULL;
}

/* A new process or thread takes the name of the one that starts it. */
static void hold(const char *name, void *(*lock)(void *), char *path)
{
	int ready[2];
	char byte;

	name_thread(name);
	must(pipe(ready));
	if (!must(fork())) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		lock(path);
		must(write(ready[1], "", 1));
		pause();
		_exit(0);
	}
	must(read(ready[0], &byte, 1));
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: file_locks FLOCKED POSIX_LOCKED");
	hold("flock-holder", lock_whole, argv[1]);
	hold("posix-holder", lock_range, argv[2]);
	name_thread("flock-waiter");
	start_thread(lock_whole, argv[1]);
	name_thread("posix-waiter");
	start_thread(lock_range, argv[2]);
	name_thread("file_locks");
	await_start(0);
	return 0;
}
