/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hooks that every packet passes, which hand it to the file for its protocol. */
#ifndef SNAG_SENSOR_NETWORK_H
#define SNAG_SENSOR_NETWORK_H

#include "context.h"
#include "tcp_requests.h"
#include "udp_queries.h"
#include "unix_requests.h"

#define SNAG_TCP_NEW_SYN_RECV 12 /* which older kernels lack */

/* One in either of these states is a smaller struct, which ends before its type. */
SENSOR_FN bool sock_is_whole(const struct sock *sk)
{
	return !tcp_state_is(sk, 1 << TCP_TIME_WAIT | 1 << SNAG_TCP_NEW_SYN_RECV);
}

/* A packet is handed to a device, with softirqs off. It holds its socket. */
SENSOR_FN void sensor_transmit(snag_env env, const struct sk_buff *skb)
{
	struct snag_cpu *cpu = this_cpu_state(env);
	bool is_in_thread = cpu && context_send(cpu, skb);
	struct snag_slot *user = is_in_thread ? slot_of_target(env) : NULL;
	struct sock *sk = skb->sk;

	if (!sk || !sock_is_whole(sk))
		return;
	if (sock_is_tcp(sk))
		tcp_sending(env, sk, skb->len, is_in_thread, user);
	else if (user && sock_is_inet(sk) && sock_protocol(sk) == IPPROTO_UDP)
		udp_sending(env, sk, skb, user);
}

/* A device hands a packet to the stack, which has checked nothing of it yet. */
SENSOR_FN void sensor_receive(snag_env env, const struct sk_buff *skb)
{
	struct snag_cpu *cpu = this_cpu_state(env);

	if (cpu)
		context_receive(cpu, skb);
	if (sensor_load(env_shared(env)->awaits_datagrams))
		udp_receiving(env, skb);
}

/* The current thread copies queued data. */
SENSOR_FN void sensor_read(snag_env env, const struct sk_buff *skb)
{
	struct sock *sk = skb->sk;

	if (!sk || !sock_is_whole(sk) || sock_type(sk) != SOCK_STREAM)
		return;
	if (sk->__sk_common.skc_family == AF_UNIX)
		unix_reading(env, env_address(sk));
	else if (sock_is_tcp(sk))
		tcp_reading(env, sk);
}

#endif
