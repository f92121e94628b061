// SPDX-License-Identifier: GPL-2.0-or-later
#include "child.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"

pid_t child_start(char *const argv[], enum child_output output, const sigset_t *mask)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t pid;
	int error;

	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; output == CHILD_TO_NOWHERE && fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	if (output == CHILD_TO_STDERR)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	error = posix_spawnp(&pid, argv[0], &actions, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (!error)
		return pid;
	fail("cannot run %s: %s", argv[0], strerror(error));
	return remedy("check the command's path and permissions");
}

bool child_has_exited(pid_t pid)
{
	int status = 0;

	if (!waitpid(pid, &status, WNOHANG))
		return false;
	if (WIFSIGNALED(status))
		say("the command was ended by signal %d", WTERMSIG(status));
	else if (WEXITSTATUS(status))
		say("the command exited with status %d", WEXITSTATUS(status));
	return true;
}
