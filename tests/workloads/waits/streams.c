// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits on pipes, sockets and eventfds, directly and through epoll, poll and select. */
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "wait_case.h"

#define CHUNK 4096
/* Longer than a delayed ACK, which can make room in a buffer that was full. */
#define SETTLE_MS 60
/*
 * A window probe can still move up to one segment, much later. A writer is woken
 * once a third of its buffer is free, so that must be more. The kernel doubles the buffers.
 */
#define SEGMENT_BYTES 4096
#define SEND_BUFFER_BYTES (4 * SEGMENT_BYTES)
#define RECEIVE_BUFFER_BYTES (64 * 1024)

static const char zeros[CHUNK];

static unsigned long inode_of(int fd)
{
	struct stat facts;

	must(fstat(fd, &facts));
	return facts.st_ino;
}

static bool pipe_to_read(struct stage *stage)
{
	int ends[2];

	must(pipe(ends));
	stage->fd = ends[0];
	stage->peer_fd = ends[1];
	EXPECT_NAME(stage, "pipe:[%lu]", inode_of(stage->fd));
	return true;
}

static bool pipe_to_write(struct stage *stage)
{
	int reading;

	pipe_to_read(stage);
	reading = stage->fd;
	stage->fd = stage->peer_fd;
	stage->peer_fd = reading;
	return true;
}

static bool tcp_listener(struct stage *stage)
{
	stage->fd = bind_loopback(SOCK_STREAM);
	EXPECT_NAME(stage, "tcp 127.0.0.1:%d", port_of(stage->fd));
	return true;
}

static bool tcp_server(struct stage *stage)
{
	int listener = bind_loopback(SOCK_STREAM);

	setsockopt(listener, IPPROTO_TCP, TCP_MAXSEG, &(int){ SEGMENT_BYTES }, sizeof(int));
	setsockopt(listener, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_BYTES }, sizeof(int));
	stage->peer_fd = connect_loopback(SOCK_STREAM, port_of(listener));
	setsockopt(stage->peer_fd, SOL_SOCKET, SO_RCVBUF, &(int){ RECEIVE_BUFFER_BYTES },
		   sizeof(int));
	stage->fd = must(accept(listener, NULL, NULL));
	EXPECT_NAME(stage, "tcp 127.0.0.1:%d <- 127.0.0.1:%d", port_of(listener),
		    port_of(stage->peer_fd));
	close(listener);
	return true;
}

static bool tcp6_client(struct stage *stage)
{
	struct sockaddr_in6 address = { .sin6_family = AF_INET6, .sin6_addr = in6addr_loopback };
	int listener = socket(AF_INET6, SOCK_STREAM, 0);

	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)))
		return false;
	must(listen(listener, 1));
	address.sin6_port = htons(port_of(listener));
	stage->fd = must(socket(AF_INET6, SOCK_STREAM, 0));
	must(connect(stage->fd, (struct sockaddr *)&address, sizeof(address)));
	stage->peer_fd = must(accept(listener, NULL, NULL));
	EXPECT_NAME(stage, "tcp [::1]:%d -> [::1]:%d", port_of(stage->fd), port_of(listener));
	close(listener);
	return true;
}

static bool udp_server(struct stage *stage)
{
	stage->fd = bind_loopback(SOCK_DGRAM);
	stage->peer_fd = connect_loopback(SOCK_DGRAM, port_of(stage->fd));
	EXPECT_NAME(stage, "udp 127.0.0.1:%d", port_of(stage->fd));
	return true;
}

/* An abstract address of the stage's own. */
static socklen_t unix_address(const struct stage *stage, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return sizeof(address->sun_family) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "waits-%d-%p",
			getpid(), stage);
}

static void open_unix(struct stage *stage)
{
	stage->fd = must(socket(AF_UNIX, SOCK_STREAM, 0));
}

static void connect_unix(struct stage *stage)
{
	struct sockaddr_un address;
	socklen_t size = unix_address(stage, &address);

	must(connect(stage->fd, (struct sockaddr *)&address, size));
}

static void accept_unix(struct stage *stage)
{
	stage->peer_fd = must(accept(stage->extra_fds[0], NULL, NULL));
}

/* With a backlog of 0 and one connection pending, the next connect() has to wait. */
static bool unix_backlog(struct stage *stage)
{
	struct sockaddr_un address;
	socklen_t size = unix_address(stage, &address);

	stage->extra_fds[0] = must(socket(AF_UNIX, SOCK_STREAM, 0));
	must(bind(stage->extra_fds[0], (struct sockaddr *)&address, size));
	must(listen(stage->extra_fds[0], 0));
	open_unix(stage);
	connect_unix(stage);
	EXPECT_NAME(stage, "unix:[");
	return true;
}

static bool unix_client(struct stage *stage)
{
	unix_backlog(stage);
	accept_unix(stage);
	EXPECT_NAME(stage, "unix:[%lu] -> @waits-%d-%p, peer [%lu]", inode_of(stage->fd), getpid(),
		    stage, inode_of(stage->peer_fd));
	return true;
}

static bool event_counter(struct stage *stage)
{
	stage->fd = stage->peer_fd = must(eventfd(0, 0));
	EXPECT_NAME(stage, "[eventfd] fd %d", stage->fd);
	return true;
}

static void read_some(struct stage *stage)
{
	uint64_t word;

	must(read(stage->fd, &word, sizeof(word)));
}

static void write_some(struct stage *stage)
{
	uint64_t word = 1;

	must(write(stage->peer_fd, &word, sizeof(word)));
}

static void fill(struct stage *stage)
{
	int written;

	fcntl(stage->fd, F_SETFL, O_NONBLOCK);
	do {
		sleep_ms(SETTLE_MS);
		for (written = 0; write(stage->fd, zeros, sizeof(zeros)) > 0; written++)
			;
	} while (written);
	fcntl(stage->fd, F_SETFL, 0);
}

static void write_chunk(struct stage *stage)
{
	must(write(stage->fd, zeros, sizeof(zeros)));
}

static void drain(struct stage *stage)
{
	static _Thread_local char sink[16 * CHUNK];

	fcntl(stage->peer_fd, F_SETFL, O_NONBLOCK);
	/* What the writer has queued may arrive later, if ksoftirqd delivers it. */
	do {
		while (read(stage->peer_fd, sink, sizeof(sink)) > 0)
			;
	} while (!poll(&(struct pollfd){ stage->fd, POLLOUT, 0 }, 1, SETTLE_MS));
}

static void accept_one(struct stage *stage)
{
	must(accept(stage->fd, NULL, NULL));
}

static void connect_one(struct stage *stage)
{
	connect_loopback(SOCK_STREAM, port_of(stage->fd));
}

static bool file_to_socket(struct stage *stage)
{
	tcp_server(stage);
	stage->extra_fds[1] = must(open("/proc/self/exe", O_RDONLY));
	return true;
}

static void send_file(struct stage *stage)
{
	off_t offset = 0;

	must(sendfile(stage->fd, stage->extra_fds[1], &offset, CHUNK));
}

static bool socket_to_pipe(struct stage *stage)
{
	must(pipe(stage->extra_fds));
	return tcp_server(stage);
}

static bool pipe_to_socket(struct stage *stage)
{
	tcp_server(stage);
	stage->extra_fds[1] = stage->fd;
	return pipe_to_read(stage);
}

static void splice_some(struct stage *stage)
{
	must(splice(stage->fd, NULL, stage->extra_fds[1], NULL, CHUNK, 0));
}

static bool epoll_on_socket(struct stage *stage)
{
	struct epoll_event event = { .events = EPOLLIN };

	tcp_server(stage);
	stage->extra_fds[0] = must(epoll_create1(0));
	must(epoll_ctl(stage->extra_fds[0], EPOLL_CTL_ADD, stage->fd, &event));
	EXPECT_NAME(stage, "epoll fd %d", stage->extra_fds[0]);
	return true;
}

static void wait_epoll(struct stage *stage)
{
	struct epoll_event event;

	must(epoll_wait(stage->extra_fds[0], &event, 1, -1));
	read_some(stage);
}

static bool two_pipes(struct stage *stage)
{
	pipe_to_read(stage);
	must(pipe(stage->extra_fds));
	stage->resource[0] = '\0';
	return true;
}

static void wait_poll(struct stage *stage)
{
	struct pollfd fds[] = { { stage->fd, POLLIN, 0 }, { stage->extra_fds[0], POLLIN, 0 } };

	must(poll(fds, stage->extra_fds[0] ? 2 : 1, -1));
	read_some(stage);
}

static void wait_select(struct stage *stage)
{
	fd_set fds;

	FD_ZERO(&fds);
	FD_SET(stage->fd, &fds);
	FD_SET(stage->extra_fds[0], &fds);
	must(select(stage->extra_fds[0] + 1, &fds, NULL, NULL, NULL));
	read_some(stage);
}

const struct wait_case stream_cases[] = {
	{ "pipe_read", pipe_to_read, read_some, write_some },
	{ "pipe_write", pipe_to_write, write_chunk, drain, fill },
	{ "tcp_read", tcp_server, read_some, write_some },
	{ "tcp_write", tcp_server, write_chunk, drain, fill },
	{ "tcp_accept", tcp_listener, accept_one, connect_one },
	{ "tcp6_read", tcp6_client, read_some, write_some },
	{ "udp_read", udp_server, read_some, write_some },
	{ "unix_read", unix_client, read_some, write_some },
	{ "unix_write", unix_client, write_chunk, drain, fill },
	{ "unix_connect", unix_backlog, connect_unix, accept_unix, open_unix },
	{ "sendfile", file_to_socket, send_file, drain, fill },
	{ "splice_socket", socket_to_pipe, splice_some, write_some },
	{ "splice_pipe", pipe_to_socket, splice_some, write_some },
	{ "eventfd", event_counter, read_some, write_some },
	{ "epoll", epoll_on_socket, wait_epoll, write_some },
	{ "poll", two_pipes, wait_poll, write_some },
	{ "poll_one", tcp_server, wait_poll, write_some },
	{ "select", two_pipes, wait_select, write_some },
	{ 0 },
};
