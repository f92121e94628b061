// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes known numbers of system calls that never block, and prints them as JSON. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "../common.h"

#define ROUNDS 300
#define MESSAGE_BYTES 100
#define SOCKETCALL_SENDMMSG 20

/* clang-format off */
/* More than a thread's table has cells. With these arguments, each fails or does nothing. */
#define IDLE_CALLS(X)                                                                       \
	X(getppid) X(getpgid) X(getsid) X(dup) X(fchdir) X(fsync) X(fdatasync) X(flock) X(fchmod) \
	X(ioctl) X(lseek) X(ftruncate) X(getpriority) X(sched_getscheduler) X(syncfs)           \
	X(fstatfs) X(inotify_rm_watch) X(getpid)
/* clang-format on */
#define AS_ROW(name) { #name, SYS_##name },

static const struct {
	const char *name;
	long number;
} idle_calls[] = { IDLE_CALLS(AS_ROW) };

static char message[MESSAGE_BYTES];

static void send_two(int fd)
{
	struct iovec part = { message, sizeof(message) };
	struct mmsghdr both[2] = { { .msg_hdr = { .msg_iov = &part, .msg_iovlen = 1 } },
				   { .msg_hdr = { .msg_iov = &part, .msg_iovlen = 1 } } };
#ifdef __i386__
	long arguments[] = { fd, (long)both, 2, 0 };

	must(syscall(SYS_socketcall, SOCKETCALL_SENDMMSG, arguments));
#else
	must(sendmmsg(fd, both, 2, 0));
#endif
}

static void *make_calls(void *tid)
{
	int null = must(open("/dev/null", O_WRONLY)), zero = must(open("/dev/zero", O_RDONLY));
	int ends[2];

	*(int *)tid = gettid();
	must(pipe(ends));
	for (int round = 0; round < ROUNDS; round++) {
		must(read(zero, message, 1 + round % MESSAGE_BYTES));
		must(write(ends[1], message, MESSAGE_BYTES));
		must(splice(ends[0], NULL, null, NULL, MESSAGE_BYTES, 0));
		/* It fails, and so moves nothing. */
		if (write(zero, message, 1) >= 0)
			errx(1, "wrote to a file that is open for reading");
	}
	for (int round = 0; round < ROUNDS / 10; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(idle_calls); i++)
			syscall(idle_calls[i].number, -1L, 0L, 0L);
	}
	send_two(connect_loopback(SOCK_DGRAM, port_of(bind_loopback(SOCK_DGRAM))));
	return NULL;
}

int main(void)
{
	int tid;

	await_start(0);
	pthread_join(start_thread(make_calls, &tid), NULL);
	printf("{\"tid\": %d, \"rounds\": %d, \"zero_bytes\": %d, \"pipe_bytes\": %d, \"calls\": {",
	       tid, ROUNDS, ROUNDS * (MESSAGE_BYTES + 1) / 2, ROUNDS * MESSAGE_BYTES);
	for (size_t i = 0; i < ARRAY_SIZE(idle_calls); i++)
		printf("\"%s\": %d, ", idle_calls[i].name, ROUNDS / 10);
	printf("\"read\": %d, \"write\": %d, \"splice\": %d}}\n", ROUNDS, 2 * ROUNDS, ROUNDS);
	return 0;
}
