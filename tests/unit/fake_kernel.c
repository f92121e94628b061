// SPDX-License-Identifier: GPL-2.0-or-later
#include "fake_kernel.h"

#include "fake_platform.h"

void fake_boot(void)
{
	memset(world, 0, sizeof(*world));
	world->now_ns = 1000000000;
}

void fake_pass(int64_t ns)
{
	world->now_ns += ns;
}

int64_t fake_now(void)
{
	return (int64_t)world->now_ns;
}

void fake_on_cpu(int cpu)
{
	world->cpu = cpu;
}

int fake_running(void)
{
	return world->running[world->cpu];
}

void fake_thread(int pid, int tid, const char *comm)
{
	struct fake_task *fake = &world->tasks[tid];

	*fake = (struct fake_task){ .task = { .pid = tid, .tgid = pid, .files = &fake->files },
				    .files.fdt = &fake->table,
				    .table = { FAKE_FDS, fake->fds } };
	fake->task.start_boottime = world->now_ns;
	env_read_string(fake->task.comm, sizeof(fake->task.comm), comm);
}

void fake_kernel_thread(int tid, const char *comm)
{
	fake_thread(tid, tid, comm);
	world->tasks[tid].task.flags = PF_KTHREAD;
}

void fake_enrol(int tid, enum snag_role role)
{
	sensor_enrol(0, &world->tasks[tid].task, role);
}

void fake_fork(int pid, int tid)
{
	fake_thread(pid, tid, env_current()->comm);
	sensor_fork(0, env_current(), &world->tasks[tid].task);
}

void fake_rename(int tid, const char *comm)
{
	sensor_rename(0, &world->tasks[tid].task, comm);
	env_read_string(world->tasks[tid].task.comm, SNAG_COMM_LEN, comm);
}

void fake_open_pipe(int tid, int fd, unsigned long inode)
{
	struct fake_file *open = &world->tasks[tid].open[fd];

	open->dentry.d_parent = &open->dentry;
	open->inode = (struct inode){ .i_mode = S_IFIFO, .i_ino = inode, .i_sb = &open->sb };
	open->file = (struct file){ .f_path.dentry = &open->dentry, .f_inode = &open->inode };
	world->tasks[tid].fds[fd] = &open->file;
}

void fake_enter_call(struct fake_call call)
{
	struct snag_regs regs = { .orig_ax = call.nr, .ip = 1, .dx = call.arg[2] };

	if (call.compat) {
		regs.cs = SNAG_USER32_CS;
		regs.bx = call.arg[0];
		regs.cx = call.arg[1];
	} else {
		regs.di = call.arg[0];
		regs.si = call.arg[1];
	}
	memcpy(world->tasks[fake_running()].regs + SNAG_REGS_OFFSET, &regs, sizeof(regs));
}

void fake_make_call(struct fake_call call, int64_t ns, long result)
{
	fake_enter_call(call);
	sensor_call_entry(0);
	fake_pass(ns);
	sensor_call_exit(0, result);
}

void fake_prepare_to_sleep(enum fake_sleep how)
{
	env_current()->__state = how == FAKE_INTERRUPTIBLE ? TASK_INTERRUPTIBLE :
							     TASK_UNINTERRUPTIBLE;
	env_current()->in_iowait = how == FAKE_IOWAIT;
}

void fake_switch(int next, bool preempt)
{
	sensor_switch(0, env_current(), preempt, &world->tasks[next].task);
	fake_switch_unseen(next);
}

void fake_switch_unseen(int next)
{
	env_current()->on_cpu = false;
	world->running[world->cpu] = next;
	env_current()->on_cpu = true;
	env_current()->__state = 0;
}

void fake_wake(int tid)
{
	sensor_waking(0, &world->tasks[tid].task);
}

void fake_wake_unseen(int tid)
{
	sensor_woken(0, &world->tasks[tid].task);
}

void fake_begin_exit(void)
{
	env_current()->flags |= PF_EXITING;
	sensor_exit(0);
}

void fake_finish_exit(int next)
{
	env_current()->__state = TASK_DEAD;
	fake_switch(next, false);
}

void fake_exit(int next)
{
	fake_begin_exit();
	fake_finish_exit(next);
}

void fake_take_leaders_id(void)
{
	struct task_struct *task = env_current();

	world->tasks[task->tgid].task.pid = task->pid;
	task->pid = task->tgid;
}

void fake_finish_exec(void)
{
	sensor_exec(0, fake_running());
}

void fake_at_next_barrier(void (*script)(void))
{
	world->at_barrier = script;
}

void fake_skip_switches(int tid, uint32_t count)
{
	slot_of(0, tid)->seqcount.seq += 2 * count;
}

void fake_hardirq(bool inside)
{
	world->cpus[world->cpu].hardirq = inside;
}

void fake_hrtimer(bool inside)
{
	(inside ? sensor_timer_entry : sensor_timer_exit)(0);
}

static struct net_device loopback = { .flags = IFF_LOOPBACK }, card;

void fake_network_softirq(bool inside)
{
	world->cpus[world->cpu].softirq = inside;
	if (inside)
		sensor_receive(0, &(struct sk_buff){ .dev = &card });
}

static struct sk_buff *local_packet(int packet)
{
	world->packets[packet].dev = &loopback;
	return &world->packets[packet];
}

void fake_send_locally(int packet)
{
	sensor_transmit(0, local_packet(packet));
}

void fake_deliver(int packet, int woken)
{
	world->cpus[world->cpu].softirq = true;
	sensor_receive(0, local_packet(packet));
	fake_wake(woken);
	world->cpus[world->cpu].softirq = false;
}

void fake_submit_write(int bio, unsigned int bytes, bool from_stacking_driver)
{
	world->bios[bio].bi_iter.bi_size = bytes;
	env_current()->bio_list = from_stacking_driver ? (struct bio_list *)world : NULL;
	sensor_bio_queue(0, (unsigned long)&world->bios[bio]);
}

void fake_complete(int bio)
{
	sensor_request_complete(0, &(struct request){ &world->bios[bio] });
}

/* Its sequence numbers soon wrap. */
void fake_tcp_accept(int socket, int client_port)
{
	static struct socket accepted;

	world->sockets[socket] = (struct tcp_sock){
		.sk = { .__sk_common = { .skc_family = AF_INET,
					 .skc_state = TCP_ESTABLISHED,
					 .skc_num = 80,
					 .skc_dport = __builtin_bswap16(client_port),
					 .skc_portpair = 80 << 16 | client_port },
			.sk_max_ack_backlog = 128,
			.sk_type = SOCK_STREAM,
			.sk_protocol = IPPROTO_TCP,
			.sk_socket = &accepted },
		.rcv_nxt = -15U,
		.copied_seq = -15U,
		.snd_nxt = -15U,
		.write_seq = -15U,
		.snd_wnd = 1 << 30,
		.rcv_wnd = 1 << 30,
	};
}

void fake_tcp_arrive(int socket, uint32_t bytes)
{
	struct tcp_sock *tp = &world->sockets[socket];
	struct tcp_skb_cb segment = { tp->rcv_nxt, tp->rcv_nxt + bytes, .ack_seq = tp->snd_nxt };
	struct sk_buff packet = { 0 };

	memcpy(packet.cb, &segment, sizeof(segment));
	sensor_tcp_segment(0, &tp->sk, &packet);
	tp->rcv_nxt += bytes;
}

void fake_tcp_read(int socket)
{
	struct tcp_sock *tp = &world->sockets[socket];

	sensor_read(0, &(struct sk_buff){ .sk = &tp->sk });
	tp->copied_seq = tp->rcv_nxt;
}

/* It passes two devices. */
void fake_tcp_write(int socket, uint32_t bytes)
{
	struct tcp_sock *tp = &world->sockets[socket];

	tp->write_seq += bytes;
	for (struct net_device device = { 1 }; device.ifindex <= 2; device.ifindex++)
		sensor_transmit(0, &(struct sk_buff){ &device, &tp->sk, .len = bytes });
	tp->snd_nxt = tp->write_seq;
}

void fake_tcp_free(int socket)
{
	world->sockets[socket].sk.__sk_common.skc_state = TCP_CLOSE;
}

int fake_command(enum snag_command_op op, uint32_t first)
{
	return sensor_command(0, op, first, 0);
}

void fake_drain(record_fn take, void *context)
{
	for (size_t at = 0; at < world->ring_words;) {
		const struct snag_header *header = (const void *)&world->ring[at];

		take(context, header, header->size);
		at += (header->size + 7) / 8;
	}
	world->ring_words = 0;
}

void fake_fill_ring(bool full)
{
	world->ring_full = full;
}
