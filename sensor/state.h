/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sensor's memory. All of it is allocated by the platform before the first
 * hook runs, and every field has one writer, named beside it.
 *
 * A thread's "owner" is whichever CPU is switching it in or out, or running
 * it. The scheduler serialises those, so the owner needs no lock.
 */
#ifndef SNAG_SENSOR_STATE_H
#define SNAG_SENSOR_STATE_H

#include "abi.h"

#define SNAG_MAX_TID (4U << 20) /* PID_MAX_LIMIT */
#define SNAG_INFLIGHT_IOS 8192U

/* Each table's last entry takes what finds no other place. */
#define SNAG_WAIT_ENTRIES 11
#define SNAG_CPU_ENTRIES 6
#define SNAG_WAKE_ENTRIES 5
#define SNAG_IO_ENTRIES SNAG_MAX_ENTRIES
#define SNAG_CALL_ENTRIES 16
#define SNAG_BYTE_ENTRIES 10

struct snag_entry {
	struct snag_key key;
	__u64 amount;
	__u32 count;
	__u32 serial; /* 0 until first used */
	__u32 stamp; /* the seqcount's `seq` at the last change */
	__u32 weight; /* what it gained since it was last flushed */
	__u32 tails[SNAG_TAILS];
};

/* The sequence count of some tables that have one writer. */
struct snag_seqcount {
	__u32 seq; /* owner: odd while it writes */
	__u32 flushed; /* flush: the `seq` up to which everything is reported */
	__u32 evictions; /* owner: entries sent out early, since `flushed` was `evictions_from` */
	__u32 evictions_from;
};

/* Left by a waker, who holds the sleeper's pi_lock. */
struct snag_wakeup {
	__u64 ns;
	__u64 futex; /* the address that the waker named, or 0 */
	__u32 tid;
	__u32 pid;
	__u32 how;
	__u32 futex_object;
};

struct snag_task {
	__u32 tid;
	__u32 pid;
	union {
		char comm[SNAG_COMM_LEN];
		__u64 comm_words[2];
	};
	__u32 flags;
	__u32 reserved;
};

/* What a system call waits on; see calls.h. */
struct snag_call {
	__u8 shape;
	__u8 kind;
	__u8 op;
	__u8 other_fd : 7;
	__u8 counts_messages : 1; /* in its result, and not bytes */
} __attribute__((aligned(4)));

enum snag_life {
	SNAG_LIFE_FREE,
	SNAG_LIFE_FOUND, /* enrolled from outside and not switched since: `found` holds */
	SNAG_LIFE_LIVE,
	SNAG_LIFE_EXITED, /* its last report did not fit the ring; the flush frees it */
};

/* A thread's running totals at one moment. */
struct snag_thread_clock {
	__u64 at_ns;
	__u64 run_ns;
	__u64 runqueue_ns;
};

struct snag_past_wait {
	__u64 ns; /* 0 for none */
	__u64 ended_ns;
	struct snag_key key;
};

/* Since the thread last read or answered a request. The first may have been a wait for work. */
struct snag_past_waits {
	struct snag_past_wait first, longest_later;
};

struct snag_slot {
	/* The owner's. */
	struct snag_seqcount seqcount;
	__u32 life;
	__u32 role; /* also raised by the enroller */
	__u64 since_ns;
	__u64 ran_ns; /* last switch in */
	__u64 runnable_ns; /* when the wait for a CPU before that began */
	__u64 total_ns[SNAG_NR_STATES];
	__u64 burst_ns;
	__u64 rested_run_ns;
	struct snag_key wait; /* its `state` is the thread's */
	struct snag_key other_end; /* the pipe of a call that has two files */
	struct snag_call restartable;
	__u32 switches;
	__u32 index; /* its own, by which a unit finds it again */
	struct snag_task taker; /* who preempted it, */
	__u32 taken_cpu; /* and where; -1 if it slept */
	__u32 renames; /* the renamer's, like `self.comm` */
	struct snag_task self;
	__u64 born_ns;
	__u64 start_ns;
	__u64 task; /* no reference is held: only to compare, and for kread() */
	struct snag_thread_clock answered; /* when it last answered a request */
	struct snag_past_waits past_waits;

	struct snag_wakeup wakeup; /* the waker's */
	struct snag_key found; /* the enroller's, like the next */
	struct snag_key found_other_end;
	__u64 flushed_marks; /* the flush's: see slot_marks() */

	struct snag_entry waits[SNAG_WAIT_ENTRIES];
	struct snag_entry cpu[SNAG_CPU_ENTRIES];
	struct snag_entry wakes[SNAG_WAKE_ENTRIES];
} __attribute__((aligned(64)));

/* The system calls of the thread in the slot of the same index. They exist only on request. */
struct snag_call_table {
	struct snag_seqcount seqcount;
	__u64 born_ns; /* the slot's, or the tables are an earlier tenant's */
	__u64 entered_ns; /* 0 outside a call */
	struct snag_key file; /* of the call that is being counted */
	struct snag_entry calls[SNAG_CALL_ENTRIES];
	struct snag_entry bytes[SNAG_BYTE_ENTRIES];
} __attribute__((aligned(64)));

#define SNAG_STACK_ENTRIES 12

/* Where the thread in the slot of the same index waits. Its owner writes; only on request. */
struct snag_stack_table {
	struct snag_seqcount seqcount;
	__u64 born_ns; /* the slot's, or the table is an earlier tenant's */
	__u64 since_ns; /* of the present wait, or 0 */
	struct snag_key present;
	struct snag_entry entries[SNAG_STACK_ENTRIES];
} __attribute__((aligned(64)));

struct snag_function_entry {
	struct snag_function_totals totals;
	__u64 stamp; /* the table's `changes` at the last change */
};

struct snag_frame {
	__u64 sp; /* at the function's entry */
	__u64 return_address;
	__u64 since_ns;
	__u32 function;
	__u32 layer;
};

#define SNAG_FRAMES 16

/* A thread's calls of probed functions. It gets a table at its first, and alone writes there. */
struct snag_function_table {
	struct snag_seqcount seqcount; /* open only while it changes hands */
	__u64 born_ns; /* 0 while it is free */
	__u32 tid;
	__u32 pid;
	__u64 changes; /* these two go on from tenant to tenant */
	__u64 flushed_changes; /* the flush's */
	__u64 depth;
	struct snag_frame frames[SNAG_FRAMES];
	struct snag_function_entry entries[SNAG_MAX_FUNCTIONS];
} __attribute__((aligned(64)));

/* A call of a Go function that is under way. All 0 while it is free. */
struct snag_go_frame {
	__u64 since_ns;
	__u64 seal; /* a hash of the call's key and `since_ns`, with the function in its lowest bits */
};

#define SNAG_GO_BUCKET_FRAMES 8

struct snag_go_bucket {
	struct snag_go_frame frames[SNAG_GO_BUCKET_FRAMES];
};

enum snag_phase {
	SNAG_PHASE_IDLE,
	SNAG_PHASE_CONNECTING,
	SNAG_PHASE_PENDING, /* a request awaits its answer */
	SNAG_PHASE_MAYBE_ANSWERED, /* by what may be a TLS session ticket */
	SNAG_PHASE_ANSWERING,
};

/* What it takes to tell whether a connection's requests and answers pair up. */
struct snag_pairing {
	__u64 pause_ns; /* the longest within the present request */
	__u32 request_bytes; /* of the present request, or the last */
	__u16 unpaired_left; /* answers that are still to be distrusted */
	__u8 answers; /* saturates */
	__u8 pieces; /* pauses within the present request; saturates */
	__u8 split_requests; /* a bit for each of the last eight, which had a pause within it */
	__u8 split_answers;
	__u8 has_overlapped;
	__u8 tickets_left;
	__u32 reserved;
};

/*
 * One end of a connection. Its hooks run under the socket's lock, but for UDP and Unix sockets,
 * whose two directions may race. That costs a sample.
 */
struct snag_connection {
	__u64 key; /* 0 while the entry is free */
	__u64 sock; /* no reference is held: only for kread() */
	__u32 identity; /* tells it from a later socket at the same address */
	__u32 seq; /* odd while a hook writes */
	__u32 flushed_seq; /* the flush's, like the next */
	__u8 is_retired;
	__u8 phase;
	__u8 is_foreign : 1; /* a process that is no target has taken it */
	__u8 is_unaccepted : 1; /* or was, when the present request came */
	__u8 is_held : 1; /* the answer has more that TCP may not send yet */
	__u8 is_unread : 1; /* a client's answer */
	__u8 peer_window_is_zero : 1;
	__u8 own_window_is_zero : 1;
	__u8 datagrams; /* that await an answer */
	__u32 received; /* TCP sequence numbers up to which data is accounted for */
	__u32 written;
	__u32 retransmits; /* the socket's own count, when last seen */
	__u32 slowest_seq;
	__u64 began_ns; /* of the present request */
	__u64 last_ns; /* of its last data, or its answer's */
	__u64 resent_ns; /* when it last retransmitted */
	__u64 timer_ns; /* when it last sent a delayed ACK */
	__u64 ack_delay_ns; /* of the last ACK either way, if that may have held data back */
	struct snag_pairing pairing;
	struct snag_thread_clock taken; /* of the thread that read the request; at 0 until then */
	__u64 taken_runqueue_ns; /* which that thread spent runnable before it did */
	struct snag_request present;
	struct snag_connection_report report;
} __attribute__((aligned(64)));

#define SNAG_CONNECTION_WAYS 8
/* So many that a full table is unlikely to have a full bucket, or two keys with one tag in any. */
#define SNAG_CONNECTION_BUCKET_BITS 15
#define SNAG_CONNECTION_BUCKETS (1U << SNAG_CONNECTION_BUCKET_BITS)

/* Of the index from keys to connections. A way is 0, or 16 bits of hash above the entry + 1. */
union snag_connection_bucket {
	__u32 ways[SNAG_CONNECTION_WAYS];
	__u64 words[SNAG_CONNECTION_WAYS / 2];
};

struct snag_recent_run {
	__u64 from_ns;
	__u64 to_ns;
	struct snag_task task;
};

struct snag_io_table {
	struct snag_seqcount seqcount;
	struct snag_entry entries[SNAG_IO_ENTRIES];
};

/* A local packet that is yet to be delivered. */
struct snag_sent_packet {
	__u64 address;
	__u64 sender;
};

#define SNAG_RECENT_RUNS 4
#define SNAG_SENT_PACKET_BITS 8

/* Written only by its own CPU, apart from the seqcounts' `flushed`. */
struct snag_cpu {
	union {
		struct {
			__u8 hardirq; /* for platforms that cannot ask the kernel, like the next */
			__u8 softirq;
			__u8 timers;
			__u8 is_receiving; /* the last that a softirq was seen to handle is a packet */
			__u8 looped_back; /* the running thread has sent a local packet */
			__u8 writer_is_named; /* the running thread, as one that dirties pages */
		};
		__u64 context;
	};
	__u32 last_run;
	__u32 awaits_delivery;
	__u64 sender; /* env_current_ids() of who sent the packet being received, or 0 */
	__u64 sole_sender; /* the same, of all that was sent since the last was received */
	__u64 switched_ns;
	struct snag_recent_run recent_runs[SNAG_RECENT_RUNS];
	__u64 names_interval_ns;
	__u64 names; /* sent in that interval */
	__u64 losses[SNAG_NR_LOSSES];
	struct snag_io_table queued;
	struct snag_io_table done;
	struct snag_io_table dirty;
	__u64 frames[SNAG_SITE_FRAMES];
	__u64 next_frame; /* these three while a user stack is read */
	__u64 user_sp;
	__u64 stack_hash;
	struct snag_sent_packet sent_packets[1 << SNAG_SENT_PACKET_BITS];
} __attribute__((aligned(64)));

/* An I/O between submission and completion. Collisions cost a latency sample. */
struct snag_inflight_io {
	__u64 bio;
	__u64 queued_ns;
	struct snag_key key;
};

#define SNAG_SERVED_PORTS 1024U

/* Read by hooks, and written a few times a second at most. */
struct snag_shared {
	__u64 interval_end_ns;
	__u32 reader_pid;
	__u32 follow_reader;
	__s32 adoptions_left;
	__u32 wants_stacks;
	__s32 stack_names_left;
	__u32 tells_stacked_bios; /* see bio_stacking() */
	__u32 barriers; /* for platforms whose only full barrier is an atomic add */
	__u32 slots_used; /* no higher one has ever been taken, like the next */
	__u32 connections_used;
	__u32 awaits_datagrams; /* intervals for which arriving packets are still looked at */
	__u64 served_ports[SNAG_SERVED_PORTS]; /* see listeners.h */
};

/* The flush's private copy of what it is reporting. */
union snag_snapshot {
	struct snag_slot slot;
	struct snag_io_table io;
	struct snag_call_table calls;
	struct snag_stack_table stacks;
	struct snag_connection connection;
};

/* A sleeping thread's system call, as its saved registers give it. */
struct snag_syscall {
	__u64 arg[4];
	__s32 nr; /* negative in a fault */
	__u32 compat;
};

/* What the sensor wants of a struct bio. */
struct snag_bio {
	__u32 major; /* of the whole disk */
	__u32 minor;
	__u32 partition; /* the device that it is addressed to, or 0 if the kernel does not tell */
	__u32 bytes;
	bool is_clone;
	bool writes;
	bool discards;
};

#endif
