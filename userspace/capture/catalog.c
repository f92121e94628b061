// SPDX-License-Identifier: GPL-2.0-or-later
#include "catalog.h"

#include <string.h>

#include "base/memory.h"
#include "names.h"
#include "store/words.h"

#define COMFORTABLE_SIZE (2UL * SNAG_NAME_CELLS)

struct object_key {
	uint64_t id;
	uint32_t space;
	uint32_t object;
};

struct object {
	struct object_key key;
	struct resource_row names; /* no name yet for an object that the sensor did not name */
	row_id row;
	int64_t used; /* the catalog's age then */
	uint16_t cell;
};

struct catalog {
	struct writer *writer;
	struct object *objects;
	struct object_key tenants[SNAG_NAME_CELLS]; /* what the sensor will not name again */
	int64_t age;
};

struct catalog *catalog_new(struct writer *writer)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	catalog->writer = writer;
	return catalog;
}

static void forget_names(struct object *object)
{
	free(object->names.name);
	free(object->names.service);
}

void catalog_free(struct catalog *catalog)
{
	hm_each(object, catalog->objects)
		forget_names(object);
	hmfree(catalog->objects);
	free(catalog);
}

/* Valid until the next call. */
static struct object *object_of(struct catalog *catalog, const struct snag_key *key)
{
	struct object_key wanted = { key->id, key->space, key->object };
	struct object *object = hm_entry(catalog->objects, wanted);

	object->used = catalog->age;
	return object;
}

/* Takes over the strings of `names`. */
static struct object *rename_object(struct catalog *catalog, const struct snag_key *key,
				    const struct resource_row *names)
{
	struct object *object = object_of(catalog, key);

	if (!object->names.name || !names->name || strcmp(object->names.name, names->name) != 0)
		object->row = 0;
	forget_names(object);
	object->names = *names;
	return object;
}

void catalog_learn(struct catalog *catalog, const struct snag_name_record *record)
{
	struct resource_row names = { 0 }, others = { 0 };
	struct snag_key lump = record->key;
	struct object *object;

	if (record->key.object == SNAG_OBJECT_EPOLL)
		return;
	if (record->header.type == SNAG_RECORD_SOCKET_NAME) {
		name_socket((const struct snag_socket_name_record *)record, &names, &others);
		lump.id = 0;
		rename_object(catalog, &lump, &others);
	} else if (record->header.type == SNAG_RECORD_FILE_NAME) {
		name_file((const struct snag_file_name_record *)record, &names);
	} else if (!name_shared_futex(&record->key, &names)) {
		return;
	}
	object = rename_object(catalog, &record->key, &names);
	object->cell = record->cell % SNAG_NAME_CELLS;
	catalog->tenants[object->cell] = object->key;
}

/* How objects are called that need no name from the sensor, or whose name was lost. */
static const struct {
	const char *type;
	const char *prefix, *suffix; /* around the id */
	const char *others; /* for an id of 0 */
	bool per_process;
	bool id_is_one_up;
} plain_names[] = {
	[SNAG_OBJECT_FUTEX] = { RESOURCE_FUTEX, "futex 0x", "", "other futexes", true },
	[SNAG_OBJECT_SHARED_FUTEX] = { RESOURCE_FUTEX, "futex 0x", "", "other futexes", true },
	[SNAG_OBJECT_PIPE] = { RESOURCE_PIPE, "pipe:[", "]", "other pipes" },
	[SNAG_OBJECT_SOCKET] = { RESOURCE_SOCKET, "socket:[", "]", "other sockets" },
	[SNAG_OBJECT_FILE] = { RESOURCE_FILE, "inode ", "", "other files" },
	[SNAG_OBJECT_BLOCK_FILE] = { RESOURCE_FILE, "inode ", "", "other files" },
	[SNAG_OBJECT_EPOLL] = { RESOURCE_EPOLL, "epoll fd ", "", "other epolls", true, true },
	[SNAG_OBJECT_ANON] = { RESOURCE_ANON, "fd ", "", "other descriptors", true, true },
	[SNAG_OBJECT_SITE] = { RESOURCE_SITE, "wait site ", "", "other wait sites" },
	[SNAG_OBJECT_SEMAPHORE] = { RESOURCE_SEMAPHORE, "semaphore set ", "", "other semaphores",
				    false, true },
};

static void name_by_id(const struct object_key *key, struct resource_row *names)
{
	__typeof__(plain_names[0]) *plain = &plain_names[key->object];
	unsigned long long id = key->id - plain->id_is_one_up;

	names->type = plain->type;
	names->pid = plain->per_process ? (int)key->space : 0;
	if (!key->id)
		names->name = xstrdup(plain->others);
	else if (!strcmp(plain->type, RESOURCE_FUTEX))
		names->name = format("%s%llx", plain->prefix, id);
	else
		names->name = format("%s%llu%s", plain->prefix, id, plain->suffix);
}

static void name_plainly(const struct object_key *key, struct resource_row *names)
{
	if (key->object == SNAG_OBJECT_CPU) {
		names->type = RESOURCE_CPU;
		names->name = format("CPU %u", key->space);
	} else if (key->object == SNAG_OBJECT_DISK) {
		names->type = RESOURCE_DISK;
		names->name = disk_name(key->space);
	} else {
		name_by_id(key, names);
	}
}

static row_id write_object(struct catalog *catalog, const struct snag_key *key, row_id disk)
{
	struct object *object = object_of(catalog, key);

	if (object->row)
		return object->row;
	if (!object->names.name)
		name_plainly(&object->key, &object->names);
	object->names.disk = disk;
	object->row = writer_resource(catalog->writer, &object->names);
	return object->row;
}

row_id catalog_row(struct catalog *catalog, const struct snag_key *key)
{
	struct snag_key disk = { .object = SNAG_OBJECT_DISK };
	row_id row;

	if (key->object == SNAG_OBJECT_NONE || key->object >= SNAG_NR_OBJECTS)
		return 0;
	row = object_of(catalog, key)->row;
	if (row)
		return row;
	if (key->object == SNAG_OBJECT_FILE || key->object == SNAG_OBJECT_BLOCK_FILE)
		disk.space = whole_disk(key->space);
	return write_object(catalog, key, disk.space ? write_object(catalog, &disk, 0) : 0);
}

const char *catalog_name(struct catalog *catalog, const struct snag_key *key)
{
	return object_of(catalog, key)->names.name;
}

static bool is_needed(const struct catalog *catalog, const struct object *object)
{
	bool is_lump = object->key.object == SNAG_OBJECT_SOCKET && !object->key.id;

	return object->used >= catalog->age - 1 || is_lump ||
	       !memcmp(&catalog->tenants[object->cell], &object->key, sizeof(object->key));
}

void catalog_age(struct catalog *catalog)
{
	catalog->age++;
	if (hmlenu(catalog->objects) < COMFORTABLE_SIZE)
		return;
	for (ptrdiff_t i = hmlen(catalog->objects); i--;) {
		struct object object = catalog->objects[i];

		if (is_needed(catalog, &object))
			continue;
		forget_names(&object);
		(void)hmdel(catalog->objects, object.key);
	}
}
