// SPDX-License-Identifier: GPL-2.0-or-later
#include "namer.h"

#include <libiberty/demangle.h>
#undef ARRAY_SIZE
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/task_stat.h"

#define MAX_FRAME_BYTES 200
#define KEPT_ROUNDS 100

struct named_process {
	int key; /* the pid */
	long long code_kb;
	int64_t round; /* in which it was last looked at */
	struct mappings mappings;
	struct symbol_table jit;
	int64_t jit_bytes;
};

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

static void read_jit_map(struct named_process *process)
{
	long long inner = read_status_number(process->key, "NSpid");
	AUTO_FREE char *path = format("/proc/%d/root/tmp/perf-%lld.map", process->key,
				      inner > 0 ? inner : process->key);
	AUTO_FREE char *text = NULL;
	struct stat facts;

	/* Anyone may plant a link there, and snag is root. */
	if (lstat(path, &facts) || !S_ISREG(facts.st_mode) || facts.st_size == process->jit_bytes ||
	    (facts.st_uid && facts.st_uid != read_status_number(process->key, "Uid")))
		return;
	process->jit_bytes = facts.st_size;
	text = read_symbol_text(path);
	symbol_table_clear(&process->jit);
	symbols_from_perf_map(&process->jit, text);
}

/* One that has exited keeps the map that it had. */
static struct named_process *process_for(struct namer *namer, int pid)
{
	struct named_process *process = hm_entry(namer->processes, pid);
	long long kb;

	if (process->round == namer->round)
		return process;
	process->round = namer->round;
	kb = read_status_number(pid, "VmExe") + read_status_number(pid, "VmLib");
	if (kb > 0 && kb != process->code_kb) {
		mappings_clear(&process->mappings);
		process->mappings = read_mappings(pid);
		process->code_kb = kb;
	}
	read_jit_map(process);
	return process;
}

static char *readable(const char *symbol)
{
	char *name = cplus_demangle_v3(symbol, 0) ?: xstrdup(symbol);

	if (strlen(name) > MAX_FRAME_BYTES)
		name[MAX_FRAME_BYTES] = '\0';
	for (char *at = name; (at = strchr(at, FRAME_SEPARATOR));)
		*at = ':';
	return name;
}

/* NULL for an address that is not code, which is where a chain of frame pointers goes astray. */
static char *user_frame(struct namer *namer, struct named_process *process, uint64_t address)
{
	const struct mapping *mapping = mapping_at(&process->mappings, address);
	const char *symbol = symbol_at(&process->jit, address);
	AUTO_FREE char *file = NULL;

	if (!symbol && (!mapping || mapping->access[2] != 'x'))
		return NULL;
	if (!symbol && mapping->inode)
		symbol = binary_symbol(&namer->binaries, process->key, mapping, address);
	if (symbol)
		return readable(symbol);
	file = format(mapping->inode ? "[%s]" : "%s",
		      *mapping->path ? basename(mapping->path) : "[unknown]");
	return readable(file);
}

/* A thread's first function is called by the C library, which may have no symbol for that. */
static bool is_whole(char *const *frames)
{
	static const char *const roots[] = {
		"main",	  "_start",   "start_thread",	     "clone",
		"clone3", "__clone3", "runtime.goexit.abi0", "runtime.goexit"
	};

	arr_each(frame, frames) {
		for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
			if (!strcmp(*frame, roots[i]))
				return true;
		}
	}
	return arrlen(frames) > 1 && !strncmp(arrlast(frames), "[libc", strlen("[libc"));
}

/* A return address may be past its function's end, so the call before it is looked up. */
static char **user_frames(struct namer *namer, const struct stack_job *job)
{
	struct named_process *process = process_for(namer, job->figure.pid);
	char **frames = NULL, *frame;

	for (ptrdiff_t i = 0;
	     i < arrlen(job->user) && (frame = user_frame(namer, process, job->user[i] - !!i)); i++)
		arrput(frames, frame);
	if (!frames)
		arrput(frames, xstrdup("[unknown]"));
	if (!is_whole(frames))
		arrput(frames, xstrdup(FRAME_CUT_SHORT));
	return frames;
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

static const char *kernel_frame(struct namer *namer, uint64_t address)
{
	if (!namer->has_read_kernel) {
		AUTO_FREE char *text = read_text("/proc/kallsyms");

		symbols_from_kallsyms(&namer->kernel, text);
		namer->has_read_kernel = true;
	}
	return symbol_at(&namer->kernel, address) ?: "[kernel]";
}

static char *name_of(struct namer *namer, const struct stack_job *job)
{
	AUTO_TEXTS char **frames = job->user ? user_frames(namer, job) : NULL;
	char *name = NULL;

	if (job->figure.how >= MODE_GUEST_KERNEL)
		return xstrdup(guest_frame(namer, job));
	for (ptrdiff_t i = arrlen(frames); i--;)
		append(&name, "%s%s", name ? ";" : "", frames[i]);
	for (ptrdiff_t i = arrlen(job->kernel); i--;)
		append(&name, "%s%s", name ? ";" : "", kernel_frame(namer, job->kernel[i] - !!i));
	return name ?: xstrdup("[unknown]");
}

static void forget_process(struct namer *namer, ptrdiff_t index)
{
	struct named_process process = namer->processes[index];

	mappings_clear(&process.mappings);
	symbol_table_clear(&process.jit);
	(void)hmdel(namer->processes, process.key);
}

static void run(void *data)
{
	struct namer *namer = data;

	namer->round++;
	arr_each(job, namer->jobs)
		job->name = name_of(namer, job);
	for (ptrdiff_t i = hmlen(namer->processes); i--;) {
		if (namer->processes[i].round < namer->round - KEPT_ROUNDS)
			forget_process(namer, i);
	}
}

void jobs_free(struct stack_job *jobs)
{
	arr_each(job, jobs) {
		arrfree(job->kernel);
		arrfree(job->user);
		free(job->name);
	}
	arrfree(jobs);
}

static void discard(void *data)
{
	struct namer *namer = data;

	jobs_free(namer->jobs);
	binaries_clear(&namer->binaries);
	while (hmlen(namer->processes))
		forget_process(namer, 0);
	hmfree(namer->processes);
	symbol_table_clear(&namer->kernel);
	arr_each(guest, namer->guests)
		symbol_table_clear(&guest->table);
	arrfree(namer->guests);
	free(namer);
}

const struct errand_ops namer_errand = { run, discard };
