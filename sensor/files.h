/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a thread and a descriptor to the object behind it, and its name. */
#ifndef SNAG_SENSOR_FILES_H
#define SNAG_SENSOR_FILES_H

#include "sockets.h"

#define SNAG_ANON_INODE_MAGIC 0x09041934

SENSOR_FN struct file *task_file(struct task_struct *task, __u32 fd)
{
	struct files_struct *files;
	struct file **array, *file;
	struct fdtable *table;
	__u32 size;

	kread(&files, &task->files);
	kread(&table, &files->fdt);
	kread(&size, &table->max_fds);
	if (fd >= size)
		return NULL;
	kread(&array, &table->fd);
	env_read(&file, sizeof(void *), array + fd);
	return file;
}

SENSOR_FN struct file *current_file(__u32 fd)
{
	struct files_struct *files;
	struct file **array, *file;
	struct fdtable *table;
	__u32 size;

	if (!env_knows_current())
		return task_file(env_current(), fd);
	files = env_known_current()->files;
	if (!files)
		return NULL;
	kfollow(&table, &files->fdt);
	if (!table)
		return NULL;
	kfollow(&size, &table->max_fds);
	if (fd >= size)
		return NULL;
	kfollow(&array, &table->fd);
	env_read(&file, sizeof(void *), array + fd);
	return file;
}

SENSOR_FN void dentry_name(struct dentry *dentry, char *to, __u32 size)
{
	const char *name;

	kread(&name, &dentry->d_name.name);
	env_read_string(to, size, name);
}

/* These all share one inode; only the dentry's "[eventfd]" and so on tells them apart. */
SENSOR_FN void anon_inspect(struct file *file, struct snag_key *key)
{
	struct dentry *dentry;
	char name[8] = { 0 };

	kread(&dentry, &file->f_path.dentry);
	dentry_name(dentry, name, sizeof(name));
	key->object = SNAG_OBJECT_ANON;
	if (name[1] == 'e' && name[6] == 'p') {
		key->object = SNAG_OBJECT_EPOLL;
		key->kind = SNAG_KIND_EPOLL;
	} else if (name[1] == 'e' && name[6] == 'f') {
		key->kind = SNAG_KIND_EVENTFD;
	} else if (name[1] == 't' && name[6] == 'f') {
		key->kind = SNAG_KIND_TIMER;
	} else if (name[1] == 's' && name[6] == 'l') {
		key->kind = SNAG_KIND_SIGNAL;
	}
}

SENSOR_FN __u32 inode_device(struct inode *inode)
{
	struct super_block *sb;
	__u32 device;

	kread(&sb, &inode->i_sb);
	kread(&device, &sb->s_dev);
	return device;
}

/*
 * Sets the object, its natural kind of wait and, if it has an inode of its own, its id.
 * The space of a socket or a pipe is left to whoever names it. Gives the inode.
 */
SENSOR_FN struct inode *file_inspect(struct file *file, struct snag_key *key)
{
	struct super_block *sb;
	struct inode *inode;
	__u32 magic;
	__u16 mode;

	kread(&inode, &file->f_inode);
	kread(&mode, &inode->i_mode);
	kread(&key->id, &inode->i_ino);
	if ((mode & S_IFMT) == S_IFSOCK) {
		key->object = SNAG_OBJECT_SOCKET;
		key->kind = SNAG_KIND_SOCKET;
	} else if ((mode & S_IFMT) == S_IFIFO) {
		key->object = SNAG_OBJECT_PIPE;
		key->kind = SNAG_KIND_PIPE;
	} else if ((mode & S_IFMT) == S_IFBLK) {
		key->object = SNAG_OBJECT_BLOCK_FILE;
		key->kind = SNAG_KIND_FILE;
		kread(&key->space, &inode->i_rdev);
	} else {
		kread(&sb, &inode->i_sb);
		kread(&key->space, &sb->s_dev);
		kread(&magic, &sb->s_magic);
		if (magic == SNAG_ANON_INODE_MAGIC) {
			anon_inspect(file, key);
		} else {
			key->object = SNAG_OBJECT_FILE;
			key->kind = (mode & S_IFMT) == S_IFCHR ? SNAG_KIND_DEVICE : SNAG_KIND_FILE;
		}
	}
	return inode;
}

SENSOR_FN void path_describe(struct file *file, struct snag_file_name_record *record)
{
	struct dentry *dentry, *parent;
	__u32 i;

	kread(&dentry, &file->f_path.dentry);
	sensor_for(i, SNAG_PATH_DEPTH) {
		dentry_name(dentry, record->parts[i], SNAG_PATH_PART_LEN);
		kread(&parent, &dentry->d_parent);
		if (parent == dentry) {
			record->rooted = 1;
			return;
		}
		record->depth = i + 1;
		dentry = parent;
	}
}

/* Inode numbers and descriptors get reused, seldom along with their dentry or their inode. */
SENSOR_FN __u64 file_hash(struct file *file, struct inode *inode, const struct snag_key *key)
{
	struct dentry *dentry;

	if (key->object == SNAG_OBJECT_PIPE)
		return hash_step(hash_step((unsigned long)inode, 0), key->id);
	kread(&dentry, &file->f_path.dentry);
	return key_hash(key) ^ (hash_step((unsigned long)dentry, key->kind) << 32);
}

/*
 * Fills a cleared key with the object behind a file, which the process has as
 * naming->fd, and names that if it is new. The key stays clear if there is no file.
 */
SENSOR_FN void file_identify(snag_env env, struct file *file, __u32 pid, struct snag_naming *naming,
			     struct snag_key *key)
{
	struct snag_file_name_record *record;
	struct inode *inode;

	if (!file)
		return;
	inode = file_inspect(file, key);
	if (key->object == SNAG_OBJECT_SOCKET) {
		socket_identify(env, file, naming, key);
		return;
	}
	if (key->object == SNAG_OBJECT_ANON || key->object == SNAG_OBJECT_EPOLL) {
		key->space = pid;
		key->id = (__u64)naming->fd + 1;
	}
	naming->hash = file_hash(file, inode, key);
	if (name_is_known(env, naming)) {
		key->space = naming->memo;
		return;
	}
	if (key->object == SNAG_OBJECT_PIPE)
		key->space = inode_device(inode);
	naming->memo = key->space;
	record = name_begin(env, SNAG_RECORD_FILE_NAME, sizeof(*record), naming);
	if (!record)
		return;
	path_describe(file, record);
	name_commit(env, &record->name, naming, key);
}

#endif
