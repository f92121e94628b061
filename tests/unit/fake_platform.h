/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sensor's platform on the scripted kernel's state. Only fake_kernel.c includes it. */
#ifndef SNAG_TESTS_FAKE_PLATFORM_H
#define SNAG_TESTS_FAKE_PLATFORM_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bpf/kernel_types.h"
#include "fake_kernel.h"

#define FAKE_SLOTS 64
#define FAKE_FDS 8
#define RING_BYTES (1 << 20)

typedef int snag_env;

#define SNAG_FAKE_KERNEL
#define SENSOR_FN static inline __attribute__((unused))
#define SENSOR_UNIT static __attribute__((unused))
#define __force
#define kread(to, from) env_read(to, sizeof(*(to)), from)
#define kfollow(to, from) kread(to, from)
#define env_add(counter, n) (*(counter) += (n))
#define env_rmb() ((void)0)
#define env_wmb() ((void)0)
#define env_mb() let_other_cpu_run()

static void let_other_cpu_run(void);

#include "sensor/sensor.h"

struct fake_file {
	struct file file;
	struct inode inode;
	struct super_block sb;
	struct dentry dentry;
};

#define FAKE_FUNCTION_TABLES 2

struct fake_task {
	struct task_struct task;
	char regs[SNAG_REGS_BYTES] __attribute__((aligned(8)));
	struct files_struct files;
	struct fdtable table;
	struct file *fds[FAKE_FDS];
	struct fake_file open[FAKE_FDS];
};

static struct {
	struct snag_shared shared;
	struct snag_cpu cpus[FAKE_CPUS];
	struct snag_slot slots[FAKE_SLOTS];
	struct snag_call_table call_tables[FAKE_SLOTS];
	struct snag_connection connections[FAKE_CONNECTIONS];
	union snag_connection_bucket connection_index[SNAG_CONNECTION_BUCKETS];
	bool connection_taken[FAKE_CONNECTIONS];
	struct snag_function_table function_tables[FAKE_FUNCTION_TABLES];
	__u32 function_table_numbers[FAKE_SLOTS];
	bool function_table_taken[FAKE_FUNCTION_TABLES];
	struct snag_stack_table stack_tables[FAKE_SLOTS];
	union snag_snapshot snapshot;
	bool taken[FAKE_SLOTS], claimed[FAKE_TIDS];
	__u16 numbers[FAKE_TIDS];
	__u64 names[SNAG_NAME_ENTRIES];
	struct snag_inflight_io inflight_ios[SNAG_INFLIGHT_IOS];
	__u64 ring[RING_BYTES / 8];
	size_t ring_words;
	bool ring_full;

	struct fake_task tasks[FAKE_TIDS];
	struct bio bios[8];
	struct sk_buff packets[4];
	struct tcp_sock sockets[FAKE_SOCKETS];
	int running[FAKE_CPUS];
	int cpu;
	__u64 now_ns;
	void (*at_barrier)(void);
} world[1];

static void let_other_cpu_run(void)
{
	void (*script)(void) = world->at_barrier;
	int cpu = world->cpu;

	world->at_barrier = NULL;
	if (script)
		script();
	world->cpu = cpu;
}

SENSOR_FN struct snag_shared *env_shared(snag_env env)
{
	return &world->shared;
}

SENSOR_FN struct snag_cpu *env_cpu(snag_env env, __u32 cpu)
{
	return cpu < FAKE_CPUS ? &world->cpus[cpu] : NULL;
}

SENSOR_FN __u32 env_cpus(snag_env env)
{
	return FAKE_CPUS;
}

SENSOR_FN struct snag_slot *env_slot(snag_env env, __u32 index)
{
	return index < FAKE_SLOTS ? &world->slots[index] : NULL;
}

SENSOR_FN __u16 *env_slot_number(snag_env env, __u32 tid)
{
	return tid < FAKE_TIDS ? &world->numbers[tid] : NULL;
}

SENSOR_FN __u64 *env_name_entry(snag_env env, __u32 entry)
{
	return &world->names[entry];
}

SENSOR_FN struct snag_inflight_io *env_inflight_io(snag_env env, __u32 entry)
{
	return &world->inflight_ios[entry];
}

SENSOR_FN union snag_snapshot *env_snapshot(snag_env env)
{
	return &world->snapshot;
}

SENSOR_FN struct snag_call_table *env_call_table(snag_env env, __u32 index)
{
	return index < FAKE_SLOTS ? &world->call_tables[index] : NULL;
}

SENSOR_FN struct snag_connection *env_connection(snag_env env, __u32 index)
{
	return index < FAKE_CONNECTIONS ? &world->connections[index] : NULL;
}

SENSOR_FN union snag_connection_bucket *env_connection_bucket(snag_env env, __u32 bucket)
{
	return &world->connection_index[bucket];
}

SENSOR_FN bool env_take_connection(snag_env env, __u32 *index)
{
	for (*index = 0; *index < FAKE_CONNECTIONS; ++*index) {
		if (!__atomic_exchange_n(&world->connection_taken[*index], true, __ATOMIC_RELAXED))
			return true;
	}
	return false;
}

SENSOR_FN void env_return_connection(snag_env env, __u32 index)
{
	world->connection_taken[index] = false;
}

SENSOR_FN struct snag_stack_table *env_stack_table(snag_env env, __u32 index)
{
	return index < FAKE_SLOTS ? &world->stack_tables[index] : NULL;
}

SENSOR_FN __u32 *env_function_table_number(snag_env env, __u32 slot)
{
	return slot < FAKE_SLOTS ? &world->function_table_numbers[slot] : NULL;
}

SENSOR_FN struct snag_function_table *env_function_table(snag_env env, __u32 index)
{
	return index < FAKE_FUNCTION_TABLES ? &world->function_tables[index] : NULL;
}

SENSOR_FN struct snag_go_bucket *env_go_bucket(snag_env env, __u32 bucket)
{
	return NULL;
}

SENSOR_FN bool env_take_function_table(snag_env env, __u32 *index)
{
	for (*index = 0; *index < FAKE_FUNCTION_TABLES; ++*index) {
		if (!__atomic_exchange_n(&world->function_table_taken[*index], true,
					 __ATOMIC_RELAXED))
			return true;
	}
	return false;
}

SENSOR_FN void env_return_function_table(snag_env env, __u32 index)
{
	world->function_table_taken[index] = false;
}

SENSOR_FN bool env_claim_tid(snag_env env, __u32 tid)
{
	return !__atomic_exchange_n(&world->claimed[tid], true, __ATOMIC_RELAXED);
}

SENSOR_FN bool env_release_tid(snag_env env, __u32 tid)
{
	return __atomic_exchange_n(&world->claimed[tid], false, __ATOMIC_RELAXED);
}

SENSOR_FN bool env_take_slot(snag_env env, __u32 *index)
{
	for (*index = 0; *index < FAKE_SLOTS; ++*index) {
		if (!__atomic_exchange_n(&world->taken[*index], true, __ATOMIC_RELAXED))
			return true;
	}
	return false;
}

SENSOR_FN void env_return_slot(snag_env env, __u32 index)
{
	world->taken[index] = false;
}

SENSOR_FN void *env_reserve(snag_env env, __u32 size)
{
	void *record = &world->ring[world->ring_words];

	if (world->ring_full || world->ring_words * 8 + size > RING_BYTES)
		return NULL;
	world->ring_words += (size + 7) / 8;
	return record;
}

SENSOR_FN void env_commit(snag_env env, void *record)
{
}

SENSOR_FN __u64 env_now(void)
{
	return world->now_ns;
}

SENSOR_FN __u32 env_cpu_id(void)
{
	return world->cpu;
}

SENSOR_FN bool env_in_hardirq(const struct snag_cpu *cpu)
{
	return cpu->hardirq;
}

SENSOR_FN bool env_in_softirq(const struct snag_cpu *cpu)
{
	return cpu->softirq;
}

SENSOR_FN struct task_struct *env_current(void)
{
	return &world->tasks[fake_running()].task;
}

SENSOR_FN __u64 env_current_ids(void)
{
	return (__u64)env_current()->tgid << 32 | env_current()->pid;
}

/* Half of the threads take each way. */
SENSOR_FN bool env_knows_current(void)
{
	return fake_running() % 2;
}

SENSOR_FN struct task_struct *env_known_current(void)
{
	return env_current();
}

SENSOR_FN const void *env_known_regs(void)
{
	return task_user_regs(env_current());
}

SENSOR_FN void env_read(void *to, __u32 size, const void *from)
{
	if ((unsigned long)from < 4096)
		memset(to, 0, size);
	else
		memcpy(to, from, size);
}

SENSOR_FN void env_read_string(char *to, __u32 size, const void *from)
{
	snprintf(to, size, "%s", from ? (const char *)from : "");
}

SENSOR_FN bool env_read_user(void *to, __u32 size, __u64 from)
{
	return false;
}

SENSOR_FN __u32 task_raw_state(struct task_struct *task)
{
	return task->__state;
}

SENSOR_FN bool task_on_cpu(struct task_struct *task)
{
	return task->on_cpu;
}

SENSOR_FN bool task_in_iowait(struct task_struct *task)
{
	return task->in_iowait;
}

SENSOR_FN __u64 task_start_ns(struct task_struct *task)
{
	return task->start_boottime;
}

SENSOR_FN const void *task_user_regs(struct task_struct *task)
{
	return ((struct fake_task *)task)->regs;
}

SENSOR_FN __u64 env_user_sp(snag_env env, __u64 saved)
{
	return saved;
}

SENSOR_FN void sock_ipv6_addresses(struct sock *sk, __u32 *local, __u32 *remote)
{
}

SENSOR_FN __u32 sock_network(struct sock *sk)
{
	return 0;
}

SENSOR_FN __u64 env_address(const void *pointer)
{
	return (unsigned long)pointer;
}

SENSOR_FN __u64 sock_read_namespace(struct sock *sk)
{
	return 0;
}

SENSOR_FN __u64 sock_namespace(struct sock *sk)
{
	return 0;
}

SENSOR_FN __u32 sock_protocol(const struct sock *sk)
{
	return sk->sk_protocol;
}

SENSOR_FN __u32 sock_type(const struct sock *sk)
{
	return sk->sk_type;
}

SENSOR_FN __u32 sock_user_locks(struct sock *sk)
{
	return sk->sk_userlocks;
}

SENSOR_FN struct tcp_sock *sock_as_tcp(struct sock *sk)
{
	return (struct tcp_sock *)sk;
}

SENSOR_FN __u32 tcp_smoothed_rtt_us(const struct tcp_sock *tp)
{
	return tp->srtt_us >> 3;
}

SENSOR_FN __u64 device_namespace(const struct net_device *device)
{
	return 0;
}

SENSOR_FN __u32 listener_drops(struct sock *sk)
{
	return sk->sk_drops.counter;
}

/* On a disk that no host has. */
SENSOR_FN void bio_describe(struct bio *bio, struct snag_bio *out)
{
	*out = (struct snag_bio){ .major = 4000, .bytes = bio->bi_iter.bi_size, .writes = true };
}

#endif
