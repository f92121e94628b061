/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A scripted kernel of two CPUs that drives the real sensor. Threads go by their
 * tid, and tid 0 is a CPU's idle task. Time moves only when a test moves it.
 */
#ifndef SNAG_TESTS_FAKE_KERNEL_H
#define SNAG_TESTS_FAKE_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#include "record/sensors/ring.h"
#include "sensor/abi.h"

#define FAKE_CPUS 2
#define FAKE_TIDS 256
#define FAKE_CONNECTIONS 8 /* in the sensor's table */
#define FAKE_SOCKETS 16

enum fake_sleep { FAKE_INTERRUPTIBLE, FAKE_BLOCKED, FAKE_IOWAIT };

struct fake_call {
	int nr; /* negative in a fault */
	uint64_t arg[4];
	bool compat;
};

void fake_boot(void);
void fake_pass(int64_t ns);
int64_t fake_now(void);
/* Later calls happen on this CPU, in whatever it is running. */
void fake_on_cpu(int cpu);
int fake_running(void);

void fake_thread(int pid, int tid, const char *comm);
void fake_kernel_thread(int tid, const char *comm);
void fake_enrol(int tid, enum snag_role role);
void fake_fork(int pid, int tid);
void fake_rename(int tid, const char *comm);
void fake_open_pipe(int tid, int fd, unsigned long inode);

void fake_enter_call(struct fake_call call);
/* A whole call, with the hooks of --syscalls. */
void fake_make_call(struct fake_call call, int64_t ns, long result);
/* The running thread sets its state, as it does before it calls the scheduler. */
void fake_prepare_to_sleep(enum fake_sleep how);
void fake_switch(int next, bool preempt);
/* One whose hook is missed. */
void fake_switch_unseen(int next);
void fake_wake(int tid);
/* A wake-up of which only the arrival is traced. */
void fake_wake_unseen(int tid);
void fake_exit(int next);
/* The two halves of that: the exit hook, and the last switch. */
void fake_begin_exit(void);
void fake_finish_exit(int next);
/* The running thread calls exec and swaps ids with its leader. Both still go by the old ones. */
void fake_take_leaders_id(void);
void fake_finish_exec(void);
/* Runs once, in the middle of whatever next issues a full barrier. */
void fake_at_next_barrier(void (*script)(void));
/* Ages a thread's tables as if by this many switches that touched no entry. */
void fake_skip_switches(int tid, uint32_t count);
void fake_hardirq(bool inside);
void fake_hrtimer(bool inside);
void fake_network_softirq(bool inside);
void fake_send_locally(int packet);
/* A softirq receives it from the loopback device, and wakes a thread. */
void fake_deliver(int packet, int woken);
void fake_submit_write(int bio, unsigned int bytes, bool from_stacking_driver);
void fake_complete(int bio);

/* A connection to 0.0.0.0:80, in the memory of whichever had that number before. */
void fake_tcp_accept(int socket, int client_port);
void fake_tcp_arrive(int socket, uint32_t bytes);
/* The running thread reads all that has arrived, or writes. */
void fake_tcp_read(int socket);
void fake_tcp_write(int socket, uint32_t bytes);
/* No hook sees this. */
void fake_tcp_free(int socket);

int fake_command(enum snag_command_op op, uint32_t first);
void fake_drain(record_fn take, void *context);
void fake_fill_ring(bool full);

#endif
