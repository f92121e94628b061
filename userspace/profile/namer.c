// SPDX-License-Identifier: GPL-2.0-or-later
#include "namer.h"

#include <fcntl.h>
#include <string.h>

#include "base/files.h"
#include "base/task_stat.h"

struct guest_table {
	int pid;
	struct symbol_table table;
};

struct namer *namer_new(const struct profile_options *options)
{
	struct namer *namer = xcalloc(1, sizeof(*namer));

	arr_each(guest, options->guests) {
		arrput(namer->guests, (struct guest_table){ .pid = guest->pid });
		symbols_from_kallsyms(&arrlast(namer->guests).table, guest->kallsyms);
	}
	return namer;
}

static const char *guest_frame(const struct namer *namer, const struct stack_job *job)
{
	const char *symbol = NULL;

	arr_each(guest, namer->guests) {
		if (job->figure.how == MODE_GUEST_KERNEL &&
		    (guest->pid == job->figure.pid || (!guest->pid && !symbol)))
			symbol = symbol_at(&guest->table, *job->kernel);
	}
	return symbol ?: "[guest]";
}

/* Of their names and addresses, which are each line's first and sixth word. Never 0. */
static size_t hash_modules(void)
{
	AUTO_FREE char *text = read_text("/proc/modules");
	size_t hash = 0;

	for_each_line(line, text) {
		hash = stbds_hash_string(strstr(line, " 0x") ?: line, hash);
		hash = stbds_hash_bytes(line, strcspn(line, " "), hash);
	}
	return hash | 1;
}

static void follow_modules(struct namer *namer)
{
	size_t hash = hash_modules();
	AUTO_FREE char *text = NULL;

	if (hash == namer->modules_hash)
		return;
	namer->modules_hash = hash;
	text = read_text("/proc/kallsyms");
	symbol_table_clear(&namer->kernel);
	symbols_from_kallsyms(&namer->kernel, text);
}

/* Its "syscall" file ends with its sp and pc, and has no frame pointer. On 3.10 that sp is stale. */
static void read_sleeper(struct stack_job *job)
{
	AUTO_FREE char *text =
		read_text("/proc/%d/task/%d/syscall", job->figure.pid, job->figure.tid);
	char *pc = text ? strrchr(text, ' ') : NULL,
	     *sp = pc ? memrchr(text, ' ', pc - text) : NULL;
	struct user_stack *stack = &job->user;
	uint64_t words[SNAG_STACK_BYTES / sizeof(uint64_t) * 2];
	AUTO_FREE char *path = format("/proc/%d/mem", job->figure.tid);
	/* Unlike process_vm_readv() on old kernels, this gives what there is up to the stack's end. */
	AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
	struct task_stat stat;
	ssize_t size;

	if (!sp || !read_task_stat(job->figure.pid, job->figure.tid, &stat))
		return;
	stack->top = (struct user_registers){ .pc = strtoull(pc, NULL, 16),
					      .sp = stat.user_sp ?: strtoull(sp, NULL, 16) };
	size = pread(memory, words, sizeof(words), (off_t)stack->top.sp);
	if (size > 0)
		user_stack_fill(stack, words, size);
}

static void add_name(char **name, const char *frame)
{
	size_t length = strlen(frame);

	if (*name)
		arrput(*name, FRAME_SEPARATOR);
	memcpy(arraddnptr(*name, length), frame, length);
}

/* An array of letters. Kernel frames without names, as under kptr_restrict, are one. */
static char *name_of(struct namer *namer, const struct stack_job *job)
{
	AUTO_ARRAY const char **frames =
		job->user.top.pc ? user_frames(&namer->spaces, job->figure.pid, &job->user) : NULL;
	const char *symbol = "";
	char *name = NULL;

	if (job->figure.how >= MODE_GUEST_KERNEL)
		add_name(&name, guest_frame(namer, job));
	else if (!frames && (job->user.top.pc || !job->kernel))
		add_name(&name, FRAME_UNNAMED);
	for (ptrdiff_t i = arrlen(frames); i--;)
		add_name(&name, frames[i]);
	for (ptrdiff_t i = job->figure.how < MODE_GUEST_KERNEL ? arrlen(job->kernel) : 0; i--;) {
		const char *outer = symbol;

		symbol = symbol_at(&namer->kernel, job->kernel[i] - !!i);
		if (symbol || outer)
			add_name(&name, symbol ?: "[kernel]");
	}
	arrput(name, '\0');
	return name;
}

/* What lasts only while a process does comes first, since symbols can take long to read. */
static void run(void *data)
{
	struct namer *namer = data;
	bool needs_kernel = !namer->jobs;

	arr_each(job, namer->jobs) {
		needs_kernel |= !!job->kernel;
		if (job->purpose == JOB_NAME_SLEEPER)
			read_sleeper(job);
		if (job->user.top.pc)
			code_spaces_visit(&namer->spaces, job->figure.pid);
	}
	if (needs_kernel)
		follow_modules(namer);
	arr_each(job, namer->jobs) {
		if (job->purpose != JOB_WAIT)
			job->name = name_of(namer, job);
		arrfree(job->user.words);
	}
	code_spaces_end_round(&namer->spaces);
}

void jobs_free(struct stack_job *jobs)
{
	arr_each(job, jobs) {
		arrfree(job->kernel);
		arrfree(job->user.words);
		arrfree(job->user.chain);
		arrfree(job->name);
	}
	arrfree(jobs);
}

static void discard(void *data)
{
	struct namer *namer = data;

	jobs_free(namer->jobs);
	code_spaces_clear(&namer->spaces);
	symbol_table_clear(&namer->kernel);
	arr_each(guest, namer->guests)
		symbol_table_clear(&guest->table);
	arrfree(namer->guests);
	free(namer);
}

const struct errand_ops namer_errand = { run, discard };
