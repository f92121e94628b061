/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The time from a request to its response, on a socket that no thread sleeps on.
 * For a client that is from its first write to its next read, and for a server
 * from its first read to its next write. Like a wait, it shows while still open.
 */
#ifndef SNAG_SENSOR_EXCHANGES_H
#define SNAG_SENSOR_EXCHANGES_H

#include "files.h"
#include "slots.h"

SENSOR_FN void exchange_key(__u32 service, struct snag_key *key)
{
	sensor_clear(key);
	key->object = SNAG_OBJECT_SOCKET;
	key->kind = SNAG_KIND_SOCKET;
	key->space = service;
}

/* Sends a part of an exchange that spans a cut. `whole_ns` is 0 until it ends. */
SENSOR_UNIT int send_exchange_part(snag_env env, __u32 tid, __u32 service, __u64 part_ns,
				   __u64 whole_ns)
{
	struct snag_slot *slot = slot_of(env, tid);

	if (slot) {
		struct snag_tally tally = { .table = SNAG_TABLE_EXCHANGES,
					    .owner = tid,
					    .born_ns = slot->born_ns };
		struct snag_cell part = { .amount = part_ns, .count = whole_ns != 0 };

		exchange_key(service, &part.key);
		tails_add(part.tails, whole_ns);
		return !cell_send(env, &tally, &part, SNAG_NO_CELL);
	}
	return 0;
}

/* Notes that data went through a socket. Gives the length of an exchange to tally, or 0. */
SENSOR_FN __u64 exchange_step(snag_env env, const struct snag_key *socket, __u32 fd, __u64 at_ns)
{
	struct snag_exchange *open = env_exchange(env, socket->id % SNAG_EXCHANGE_CELLS);
	__u32 side = socket->space & SNAG_SERVICE_SIDE;
	__u64 swept_ns;

	if (!open || side == SNAG_SIDE_NONE)
		return 0;
	if ((side == SNAG_SIDE_CLIENT) == (socket->op == SNAG_OP_WRITE)) {
		if (open->inode == socket->id)
			return 0;
		open->since_ns = at_ns;
		open->service = socket->space;
		open->tid = current_tid();
		open->fd = fd;
		env_wmb();
		sensor_store(open->inode, socket->id);
		return 0;
	}
	if (open->inode != socket->id)
		return 0;
	sensor_store(open->inode, 0);
	swept_ns = sensor_load(open->swept_ns);
	if (at_ns <= open->since_ns)
		return 0;
	if (swept_ns <= open->since_ns)
		return at_ns - open->since_ns;
	send_exchange_part(env, current_tid(), socket->space,
			   at_ns > swept_ns ? at_ns - swept_ns : 0, at_ns - open->since_ns);
	return 0;
}

/* A client that has read the end of the stream awaits nothing more. A server may still answer. */
SENSOR_FN void exchange_hang_up(snag_env env, const struct snag_key *socket)
{
	struct snag_exchange *open = env_exchange(env, socket->id % SNAG_EXCHANGE_CELLS);

	if (open && open->inode == socket->id &&
	    (socket->space & SNAG_SERVICE_SIDE) == SNAG_SIDE_CLIENT)
		sensor_store(open->inode, 0);
}

SENSOR_FN bool socket_is_open(const struct snag_slot *slot, __u32 fd, __u64 inode)
{
	struct file *file = task_file(slot_task(slot), fd);
	struct snag_key key;

	sensor_clear(&key);
	if (file)
		file_inspect(file, &key);
	return key.object == SNAG_OBJECT_SOCKET && key.id == inode;
}

/* The reader's context. Books an open exchange up to the cut, unless its socket was closed. */
SENSOR_UNIT int sweep_exchange(snag_env env, __u32 cell)
{
	struct snag_exchange *open = env_exchange(env, cell);
	__u64 cut_ns = env_shared(env)->cut_ns, inode, from_ns;
	struct snag_slot *slot;

	if (!open)
		return 0;
	inode = sensor_load(open->inode);
	if (!inode)
		return 0;
	env_rmb();
	from_ns = open->since_ns > open->swept_ns ? open->since_ns : open->swept_ns;
	slot = slot_of(env, open->tid);
	if (from_ns >= cut_ns || !slot || !socket_is_open(slot, open->fd, inode))
		return 0;
	if (send_exchange_part(env, open->tid, open->service, cut_ns - from_ns, 0))
		return 1;
	sensor_store(open->swept_ns, cut_ns);
	return 0;
}

#endif
