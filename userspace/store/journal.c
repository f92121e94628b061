// SPDX-License-Identifier: GPL-2.0-or-later
#include "journal.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"

#define SECTOR_BYTES 512
#define CHECKSUM_STRIDE 200

struct lock_range {
	off_t start, size;
};

static const struct lock_range pending = { 0x40000000, 1 }, reserved = { 0x40000001, 1 },
			       shared = { 0x40000002, 510 };

/* Numbers are big-endian. */
struct journal_header {
	uint8_t magic[8];
	uint32_t records, nonce, file_pages, sector_bytes, page_bytes;
	uint8_t padding[SECTOR_BYTES - 28];
};

struct journal_record {
	uint32_t number; /* from 1 */
	uint8_t bytes[PAGE_BYTES];
	uint32_t checksum;
};

static int set_lock(const struct paged_file *file, struct lock_range range, short type)
{
	struct flock lock = { .l_type = type, .l_start = range.start, .l_len = range.size };

	return fcntl(file->fd, F_SETLK, &lock) ? errno : 0;
}

static int lock(const struct paged_file *file, struct lock_range range)
{
	int err;

	while ((err = set_lock(file, range, F_WRLCK)) == EAGAIN || err == EACCES) {
		if (!file->await_reader(file->context))
			return EBUSY;
	}
	return err;
}

static int write_at(int fd, const void *data, size_t size, off_t at)
{
	for (size_t done = 0; done < size;) {
		ssize_t more = pwrite(fd, (const char *)data + done, size - done, at + (off_t)done);

		if (more <= 0)
			return more ? errno : EIO;
		done += more;
	}
	return 0;
}

/* Those that are new to the file, or else the others. */
static int write_pages(const struct paged_file *file, const struct page *pages, size_t count,
		       bool new)
{
	int err = 0;

	for (const struct page *page = pages; !err && page < pages + count; page++) {
		if ((page->key >= file->pages) == new)
			err = write_at(file->fd, page->bytes, PAGE_BYTES, page->key * PAGE_BYTES);
	}
	return err;
}

static void note_growth(struct paged_file *file, const struct page *pages, size_t count)
{
	for (size_t i = 0; i < count; i++)
		file->pages = MAX(file->pages, pages[i].key + 1);
}

/* As in SQLite, a directory that cannot be synced is no failure. */
static void sync_directory(const struct paged_file *file)
{
	AUTO_CLOSE int fd = openat(file->place->directory, ".", O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		fsync(fd);
}

static char *journal_name(const struct paged_file *file)
{
	return format("%s-journal", file->place->name);
}

static int remove_journal(const struct paged_file *file)
{
	AUTO_FREE char *name = journal_name(file);

	return unlinkat(file->place->directory, name, 0) && errno != ENOENT ? errno : 0;
}

/* It is the file's owner's, who may have to play it back. Whatever has its name goes first. */
static int create_journal(const struct paged_file *file)
{
	AUTO_FREE char *name = journal_name(file);
	struct stat facts;
	int fd;

	if (fstat(file->fd, &facts))
		return -1;
	remove_journal(file);
	fd = openat(file->place->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		    facts.st_mode & DEFFILEMODE);
	if (fd >= 0 && facts.st_uid != geteuid())
		(void)!fchown(fd, facts.st_uid, facts.st_gid);
	return fd;
}

static int save_page(const struct paged_file *file, int64_t number, uint32_t nonce, int journal,
		     uint32_t index)
{
	struct journal_record record = { .number = htobe32(number + 1) };
	uint32_t sum = nonce;

	if (pread(file->fd, record.bytes, PAGE_BYTES, number * PAGE_BYTES) != PAGE_BYTES)
		return EIO;
	for (int at = PAGE_BYTES - CHECKSUM_STRIDE; at > 0; at -= CHECKSUM_STRIDE)
		sum += record.bytes[at];
	record.checksum = htobe32(sum);
	return write_at(journal, &record, sizeof(record),
			SECTOR_BYTES + (off_t)(index * sizeof(record)));
}

/* One sync will do: until it is over the file is untouched, and a torn record is not played back. */
static int save_old_pages(const struct paged_file *file, const struct page *pages, size_t count)
{
	AUTO_CLOSE int journal = create_journal(file);
	uint32_t nonce = (uint32_t)wall_ns(), saved = 0;
	struct journal_header header = { .magic = { 0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63,
						    0xd7 },
					 .nonce = htobe32(nonce),
					 .file_pages = htobe32(file->pages),
					 .sector_bytes = htobe32(SECTOR_BYTES),
					 .page_bytes = htobe32(PAGE_BYTES) };
	int err = journal < 0 ? errno : 0;

	for (size_t i = 0; !err && i < count; i++) {
		if (pages[i].key < file->pages)
			err = save_page(file, pages[i].key, nonce, journal, saved++);
	}
	header.records = htobe32(saved);
	err = err ?: write_at(journal, &header, sizeof(header), 0);
	if (err || fdatasync(journal))
		return err ?: errno;
	sync_directory(file);
	return 0;
}

/* New pages go first, so that a full disk is met while there is nothing to undo. */
static int extend(const struct paged_file *file, const struct page *pages, size_t count)
{
	int err = save_old_pages(file, pages, count) ?: lock(file, pending) ?: lock(file, shared);

	err = err ?: write_pages(file, pages, count, true);
	if (err && !ftruncate(file->fd, file->pages * PAGE_BYTES))
		remove_journal(file);
	return err;
}

static void admit_readers(const struct paged_file *file)
{
	set_lock(file, shared, F_UNLCK);
	set_lock(file, pending, F_UNLCK);
}

/* Readers need not wait for the disk: while `reserved` is held, they leave the journal alone. */
int journal_commit(struct paged_file *file, const struct page *pages, size_t count)
{
	int err = lock(file, reserved) ?: extend(file, pages, count);

	err = err ?: write_pages(file, pages, count, false);
	if (!err) {
		admit_readers(file);
		note_growth(file, pages, count);
		err = fdatasync(file->fd) ? errno : remove_journal(file);
	}
	set_lock(file, reserved, F_UNLCK);
	admit_readers(file);
	return err;
}

/* A journal that an earlier file of this name has left must not be taken for this one's. */
int journal_begin_file(struct paged_file *file, const struct page *pages, size_t count)
{
	int err = remove_journal(file) ?: lock(file, shared);

	err = err ?: write_pages(file, pages, count, true);
	note_growth(file, pages, count);
	admit_readers(file);
	return err;
}

int journal_sync_file(const struct paged_file *file)
{
	if (fdatasync(file->fd))
		return errno;
	sync_directory(file);
	return 0;
}
