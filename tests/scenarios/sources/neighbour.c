// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A noisy neighbour, which runs until it is killed.
 *
 *   neighbour spin
 *   neighbour direct|buffered FILE    writes over random blocks of a file or a device
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLOCK_BYTES 4096
/* As many requests as this are ahead of each of the victim's. */
#define DIRECT_WRITERS 16

static _Alignas(BLOCK_BYTES) char block[BLOCK_BYTES];
static off_t blocks;
static int file;

static void *write_for_ever(void *unused)
{
	while (pwrite(file, block, BLOCK_BYTES, random() % blocks * BLOCK_BYTES) == BLOCK_BYTES)
		;
	err(1, "write");
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int direct;

	if (argc == 2 && !strcmp(argv[1], "spin"))
		for (;;)
			;
	if (argc != 3)
		errx(2, "usage: neighbour spin | direct FILE | buffered FILE");
	direct = !strcmp(argv[1], "direct");
	file = open(argv[2], O_WRONLY | (direct ? O_DIRECT : 0));
	if (file < 0)
		err(1, "%s", argv[2]);
	blocks = lseek(file, 0, SEEK_END) / BLOCK_BYTES;
	if (blocks <= 0)
		errx(1, "%s is empty", argv[2]);
	for (int writer = 1; direct && writer < DIRECT_WRITERS; writer++)
		if (pthread_create(&thread, NULL, write_for_ever, NULL))
			errx(1, "cannot start a thread");
	write_for_ever(NULL);
}
