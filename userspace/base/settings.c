// SPDX-License-Identifier: GPL-2.0-or-later
#include "settings.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#include "error.h"

#define MAX_FILE_BYTES 65536

static int take_boolean(const char *text, bool *value)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };
	size_t length = strcspn(text, " \t#");

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strlen(words[i]) == length && !strncasecmp(text, words[i], length)) {
			*value = i % 2;
			return true;
		}
	}
	return false;
}

/* A misspelt key is an error: it may be the one that was meant to forbid the module. */
static int take_setting(void *context, const char *section, const char *key, const char *value)
{
	struct settings *settings = context;

	return !strcasecmp(section, "module") && !strcasecmp(key, "allow") &&
	       take_boolean(value, &settings->allow_module);
}

static int parse(const char *path, char *text, size_t size, struct settings *settings)
{
	int line;

	if (size > MAX_FILE_BYTES) {
		fail("%s is larger than %d bytes", path, MAX_FILE_BYTES);
		return remedy("restore the packaged file");
	}
	if (strlen(text) != size) {
		fail("%s is not plain text (UTF-16, perhaps)", path);
		return remedy("save it as UTF-8");
	}
	/* To the parser, lines that end in a lone CR would all be part of the first comment. */
	for (char *end = text; (end = strchr(end, '\r')); end++)
		*end = end[1] == '\n' ? ' ' : '\n';
	line = ini_parse_string(text, take_setting, settings);
	if (!line)
		return 0;
	fail("line %d of %s is not understood", line, path);
	return remedy("the one setting is 'allow = yes' or 'allow = no', under [module]");
}

int read_settings(const char *path, struct settings *settings)
{
	AUTO_FREE char *text = xcalloc(MAX_FILE_BYTES + 2, 1);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
	int error = !file || ferror(file) ? errno : 0;

	*settings = (struct settings){ .allow_module = true };
	if (file)
		fclose(file);
	if (error == ENOENT)
		return 0;
	if (!error)
		return parse(path, text, size, settings);
	fail("cannot read %s: %s", path, strerror(error));
	return remedy("make it a readable file");
}
