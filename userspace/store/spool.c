// SPDX-License-Identifier: GPL-2.0-or-later
#include "spool.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"

#define CLOSING_PATIENCE_NS (30 * NS_PER_S)
#define READER_NAP_US 10000

struct spool {
	/* The recorder's alone. Here and below, pages are in hash maps. */
	struct page *open;
	int64_t pages;
	uint8_t first_page[PAGE_BYTES]; /* read before each transaction */
	bool has_thread, has_overflowed;
	pthread_t thread;

	/* Never held across a call that may wait for the disk. */
	pthread_mutex_t lock;
	pthread_cond_t news;
	struct page *queued, *flying; /* the thread reads the second without the lock */
	bool is_busy;
	int error;

	_Atomic int64_t closed_ns; /* or 0 */
	atomic_bool has_answered;
	struct paged_file file; /* the thread's, once that runs */
};

static _Atomic int64_t waiting_bytes;

static void free_page(uint8_t *bytes)
{
	waiting_bytes -= bytes ? PAGE_BYTES : 0;
	free(bytes);
}

static void free_pages(struct page **pages)
{
	hm_each(page, *pages)
		free_page(page->bytes);
	hmfree(*pages);
}

static bool await_reader(void *context)
{
	struct spool *spool = context;

	spool->has_answered = true;
	usleep(READER_NAP_US);
	return !spool->closed_ns || monotonic_ns() - spool->closed_ns < CLOSING_PATIENCE_NS;
}

struct spool *spool_open(int fd, const struct destination *place)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));

	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->news, NULL);
	spool->file = (struct paged_file){ fd, place, 0, await_reader, spool };
	return spool;
}

/* Reports how the last batch went, and waits for the next. False if there is to be none. */
static bool take_batch(struct spool *spool, int error)
{
	bool has_batch;

	pthread_mutex_lock(&spool->lock);
	spool->error = error;
	spool->is_busy = false;
	spool->has_answered = true;
	if (!error)
		free_pages(&spool->flying);
	while (!error && !spool->queued && !spool->closed_ns)
		pthread_cond_wait(&spool->news, &spool->lock);
	has_batch = spool->is_busy = !error && spool->queued;
	if (has_batch) {
		spool->flying = spool->queued;
		spool->queued = NULL;
	}
	pthread_mutex_unlock(&spool->lock);
	return has_batch;
}

static void *write_batches(void *context)
{
	struct spool *spool = context;
	int err = journal_sync_file(&spool->file);

	while (take_batch(spool, err))
		err = journal_commit(&spool->file, spool->flying, hmlenu(spool->flying));
	return NULL;
}

/* The thread takes no signal, so one for a file that is too large is just a failed write. */
static int start_thread(struct spool *spool)
{
	sigset_t all, before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	spool->is_busy = true;
	err = pthread_create(&spool->thread, NULL, write_batches, spool);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	spool->has_thread = !err;
	return err;
}

/* So that the file is a recording as soon as it is said to be one. */
static int commit_first(struct spool *spool)
{
	int err = spool->error ?:
				 journal_begin_file(&spool->file, spool->open, hmlenu(spool->open));

	err = err ?: start_thread(spool);
	if (err)
		spool->error = err;
	else
		free_pages(&spool->open);
	return err;
}

int spool_commit(struct spool *spool)
{
	int err;

	if (!spool->has_thread)
		return commit_first(spool);
	pthread_mutex_lock(&spool->lock);
	err = spool->has_overflowed ? ENOBUFS : spool->error;
	for (ptrdiff_t i = 0; !err && i < hmlen(spool->open); i++) {
		struct page *queued = hm_entry(spool->queued, spool->open[i].key);

		free_page(queued->bytes);
		queued->bytes = spool->open[i].bytes;
	}
	pthread_cond_signal(&spool->news);
	pthread_mutex_unlock(&spool->lock);
	if (!err)
		hmfree(spool->open);
	return err;
}

int spool_close(struct spool *spool)
{
	int err;

	pthread_mutex_lock(&spool->lock);
	spool->closed_ns = monotonic_ns();
	pthread_cond_signal(&spool->news);
	pthread_mutex_unlock(&spool->lock);
	if (spool->has_thread)
		pthread_join(spool->thread, NULL);
	err = spool->error;
	free_pages(&spool->open);
	free_pages(&spool->queued);
	free_pages(&spool->flying);
	free(spool);
	return err;
}

/* A look-up would make a map of NULL. */
static const uint8_t *bytes_in(struct page *pages, int64_t number)
{
	const struct page *page = pages ? hmgetp_null(pages, number) : NULL;

	return page ? page->bytes : NULL;
}

int spool_read(struct spool *spool, int64_t at, void *to, size_t size)
{
	int64_t number = at / PAGE_BYTES;
	const uint8_t *bytes;

	pthread_mutex_lock(&spool->lock);
	bytes = number ? bytes_in(spool->open, number) : spool->first_page;
	bytes = bytes ?: bytes_in(spool->queued, number) ?: bytes_in(spool->flying, number);
	if (bytes)
		memcpy(to, bytes + at % PAGE_BYTES, size);
	pthread_mutex_unlock(&spool->lock);
	return bytes || pread(spool->file.fd, to, size, at) == (ssize_t)size ? 0 : EIO;
}

int spool_write(struct spool *spool, int64_t number, const void *bytes)
{
	struct page *page;

	/* What was committed before is still written. */
	spool->has_overflowed |= waiting_bytes >= SPOOL_MAX_BYTES;
	if (spool->has_overflowed)
		return ENOBUFS;
	page = hm_entry(spool->open, number);
	if (!page->bytes) {
		page->bytes = xrealloc(NULL, PAGE_BYTES);
		waiting_bytes += PAGE_BYTES;
	}
	memcpy(page->bytes, bytes, PAGE_BYTES);
	if (!number)
		memcpy(spool->first_page, bytes, PAGE_BYTES);
	spool->pages = MAX(spool->pages, number + 1);
	return 0;
}

int64_t spool_pages(const struct spool *spool)
{
	return spool->pages;
}

void spool_truncate(struct spool *spool, int64_t pages)
{
	for (; spool->pages > pages; spool->pages--) {
		int64_t last = spool->pages - 1;

		free_page((uint8_t *)bytes_in(spool->open, last));
		(void)hmdel(spool->open, last);
	}
}

int spool_error(struct spool *spool)
{
	int err;

	pthread_mutex_lock(&spool->lock);
	err = spool->error;
	pthread_mutex_unlock(&spool->lock);
	return err ?: spool->has_overflowed ? ENOBUFS : 0;
}

const char *spool_strerror(int error)
{
	if (error == ENOBUFS)
		return "its disk has stalled, or a reader holds it, and no more fits in memory";
	return error == EBUSY ? "a reader is holding it" : strerror(error);
}

bool spool_has_settled(struct spool *spool)
{
	bool has;

	pthread_mutex_lock(&spool->lock);
	has = spool->error || (!spool->is_busy && !spool->queued);
	pthread_mutex_unlock(&spool->lock);
	return has;
}

bool spool_disk_has_answered(struct spool *spool)
{
	return atomic_exchange(&spool->has_answered, false);
}

bool spools_are_full(void)
{
	return waiting_bytes >= SPOOL_FULL_BYTES;
}
