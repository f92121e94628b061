// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Pairs of a client and a server that wait only in epoll. Prints as JSON what each side
 * measured, and then keeps its sockets until stdin ends.
 */
#include <sys/epoll.h>

#include "../common.h"

enum ending { ANSWERS, NEVER_ANSWERS, BOTH_CLOSE, SERVER_CLOSES };

static struct pair {
	const char *name;
	int rounds, delay_ms;
	enum ending ending;
	int port, client_fd, server_fd;
	int64_t client_ns, server_ns;
} pairs[] = {
	{ "quick", 20, 30, ANSWERS },	       { "spanning", 1, 1100, ANSWERS },
	{ "unanswered", 1, 0, NEVER_ANSWERS }, { "closed", 1, 0, BOTH_CLOSE },
	{ "hung_up", 1, 0, SERVER_CLOSES },
};

static int watch(int fd)
{
	int epoll = must(epoll_create1(0));

	must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }));
	return epoll;
}

static void receive(int epoll, int fd)
{
	struct epoll_event event;
	char byte;

	must(epoll_wait(epoll, &event, 1, -1));
	must(read(fd, &byte, 1));
}

static void *serve(void *argument)
{
	struct pair *pair = argument;
	int epoll = watch(pair->server_fd);

	for (int round = 0; round < pair->rounds; round++) {
		int64_t start_ns;

		receive(epoll, pair->server_fd);
		start_ns = now_ns();
		if (pair->ending != ANSWERS)
			break;
		sleep_ms(pair->delay_ms);
		pair->server_ns += now_ns() - start_ns;
		must(write(pair->server_fd, "a", 1));
	}
	if (pair->ending == BOTH_CLOSE || pair->ending == SERVER_CLOSES)
		close(pair->server_fd);
	return NULL;
}

static void *ask(void *argument)
{
	struct pair *pair = argument;
	int epoll = watch(pair->client_fd);

	for (int round = 0; round < pair->rounds; round++) {
		int64_t start_ns = now_ns();

		must(write(pair->client_fd, "q", 1));
		if (pair->ending == ANSWERS || pair->ending == SERVER_CLOSES)
			receive(epoll, pair->client_fd);
		pair->client_ns += now_ns() - start_ns;
	}
	if (pair->ending == BOTH_CLOSE)
		close(pair->client_fd);
	return NULL;
}

static pthread_barrier_t finished;

/* An open exchange is known by its thread, so the threads stay. */
static void *run_side(void *(*side)(void *), void *pair)
{
	side(pair);
	pthread_barrier_wait(&finished);
	pause();
	return NULL;
}

static void *run_client(void *pair)
{
	return run_side(ask, pair);
}

static void *run_server(void *pair)
{
	return run_side(serve, pair);
}

int main(void)
{
	struct pair *const end = pairs + ARRAY_SIZE(pairs);

	pthread_barrier_init(&finished, NULL, 2 * ARRAY_SIZE(pairs) + 1);
	await_start(0);
	for (struct pair *pair = pairs; pair < end; pair++) {
		int listener = bind_loopback(SOCK_STREAM);

		pair->port = port_of(listener);
		pair->client_fd = connect_loopback(SOCK_STREAM, pair->port);
		pair->server_fd = must(accept(listener, NULL, NULL));
	}
	for (struct pair *pair = end; pair-- > pairs;) {
		start_thread(run_server, pair);
		start_thread(run_client, pair);
	}
	pthread_barrier_wait(&finished);
	for (struct pair *pair = pairs; pair < end; pair++)
		printf("%s\"%s\": {\"service\": \"127.0.0.1:%d\", \"rounds\": %d, \"client\": %lld, "
		       "\"server\": %lld}",
		       pair == pairs ? "{" : ", ", pair->name, pair->port, pair->rounds,
		       (long long)pair->client_ns, (long long)pair->server_ns);
	puts("}");
	await_start(0);
	return 0;
}
