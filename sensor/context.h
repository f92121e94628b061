/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who is behind the code that a CPU is running. In an interrupt `current` is a bystander, so
 * per-CPU flags tell what the interrupt is for. Each hook writes single bytes of its own CPU,
 * which makes them safe however they nest.
 */
#ifndef SNAG_SENSOR_CONTEXT_H
#define SNAG_SENSOR_CONTEXT_H

#include "emit.h"

SENSOR_FN struct snag_cpu *this_cpu_state(snag_env env)
{
	return env_cpu(env, env_cpu_id());
}

/* Around the function of a timer, of either kind. */
SENSOR_FN void sensor_timer_entry(snag_env env)
{
	struct snag_cpu *cpu = this_cpu_state(env);

	if (cpu)
		cpu->timers++;
}

/* The entry may have come before the hooks were attached. */
SENSOR_FN void sensor_timer_exit(snag_env env)
{
	struct snag_cpu *cpu = this_cpu_state(env);

	if (cpu && cpu->timers)
		cpu->timers--;
}

/* How a wake-up from this interrupt counts, or SNAG_HOW_UNKNOWN outside of one. */
SENSOR_FN __u32 context_interrupt(const struct snag_cpu *cpu)
{
	if (cpu->timers)
		return SNAG_HOW_TIMER;
	if (env_in_hardirq(cpu))
		return SNAG_HOW_DEVICE;
	if (!env_in_softirq(cpu))
		return SNAG_HOW_UNKNOWN;
	return cpu->is_receiving ? SNAG_HOW_SOCKET : SNAG_HOW_DEVICE;
}

SENSOR_FN struct snag_sent_packet *sent_packet(struct snag_cpu *cpu, __u64 address)
{
	return &cpu->sent_packets[hash_step(address, 0) >> (64 - SNAG_SENT_PACKET_BITS)];
}

/*
 * A packet sent over loopback or veth is delivered by a softirq: on the sender's own call or,
 * on a busy CPU before Linux 6.5, a little later in ksoftirqd, among others' packets. What that
 * softirq sends in turn is still the sender's doing. True if the current thread is the one that
 * sends.
 */
SENSOR_FN bool context_send(struct snag_cpu *cpu, const struct sk_buff *skb)
{
	__u32 interrupt = context_interrupt(cpu);
	bool is_in_thread = interrupt == SNAG_HOW_UNKNOWN;
	struct snag_sent_packet *packet;
	__u64 address, sender = cpu->sender;

	if (device_is_hardware(skb->dev))
		return is_in_thread;
	if (is_in_thread || interrupt == SNAG_HOW_TIMER) {
		sender = is_in_thread ? env_current_ids() : 0;
		cpu->sole_sender = cpu->awaits_delivery && cpu->sole_sender != sender ? 0 : sender;
	}
	if (is_in_thread)
		cpu->looped_back = true;
	cpu->awaits_delivery = true;
	address = env_address(skb);
	packet = sent_packet(cpu, address);
	packet->address = address;
	packet->sender = sender;
	return is_in_thread;
}

/* A packet is not found if it was split or copied on its way, or if another took its entry. */
SENSOR_FN void context_receive(struct snag_cpu *cpu, const struct sk_buff *skb)
{
	__u64 address = env_address(skb);
	struct snag_sent_packet *packet = sent_packet(cpu, address);

	cpu->is_receiving = true;
	cpu->awaits_delivery = false;
	cpu->sender = cpu->sole_sender;
	if (packet->address == address) {
		cpu->sender = packet->sender;
		packet->address = 0;
	}
	if (device_is_hardware(skb->dev)) {
		cpu->sender = 0;
		cpu->sole_sender = 0;
	}
}

/* Whether the packet that is being received was sent by the running thread. */
SENSOR_FN bool context_is_loopback(const struct snag_cpu *cpu)
{
	return cpu->looped_back && cpu->sender == env_current_ids();
}

/* The idle task, irq/N, ksoftirqd/N and ktimers/N only ever act for interrupts. */
SENSOR_FN bool task_serves_interrupts(const struct snag_task *task)
{
	const char *comm = task->comm;

	if (!task->tid)
		return true;
	if (!(task->flags & PF_KTHREAD))
		return false;
	return (comm[0] == 'i' && comm[1] == 'r' && comm[2] == 'q' && comm[3] == '/') ||
	       (comm[0] == 'k' && comm[1] == 's' && comm[2] == 'o' && comm[3] == 'f') ||
	       (comm[0] == 'k' && comm[1] == 't' && comm[2] == 'i' && comm[3] == 'm');
}

#endif
