// SPDX-License-Identifier: GPL-2.0-or-later
#include "redactor.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <regex.h>
#include <string.h>

#include "base/assets.h"
#include "base/text.h"
#include "sensor/abi.h"

#define DIGITS "0123456789"
/* The kernel cuts a thread's name short. Less of a secret than this says nothing. */
#define LEAST_STUB 4
#define KERNEL_DISK_NAMES                                                                           \
	"^((sd|vd|xvd|hd|dasd)[a-z]{1,2}[0-9]*|nvme[0-9]+(c[0-9]+)?n[0-9]+(p[0-9]+)?|[0-9]+:[0-9]+" \
	"|(dm-|md|loop|ram|zram|nbd|rbd|drbd|sr|pmem|mmcblk|bcache)[0-9]+(p[0-9]+)?)$"

struct secret {
	char *name;
	enum name_kind kind;
};

static void learn(struct redactor *redactor, enum name_kind kind, char *name)
{
	arr_each(secret, redactor->secrets) {
		if (!strcmp(secret->name, name))
			*name = '\0';
	}
	if (*name && strcmp(name, "localhost") != 0)
		arrput(redactor->secrets, ((struct secret){ name, kind }));
	else
		free(name);
}

void redactor_learn(struct redactor *redactor, enum name_kind kind, const char *name)
{
	if (!redactor || !name)
		return;
	learn(redactor, kind, xstrdup(name));
	if (kind == NAME_HOST && !isdigit((unsigned char)*name))
		learn(redactor, kind, format("%.*s", (int)strcspn(name, "."), name));
}

void redactor_clear(struct redactor *redactor)
{
	arr_each(secret, redactor->secrets)
		free(secret->name);
	arrfree(redactor->secrets);
	json_decref(redactor->mapping);
}

static char *replaced(struct redactor *redactor, enum name_kind kind, const char *name)
{
	return xstrdup(redactor && *name ? pseudonym(redactor->mapping, kind, name) : name);
}

/* NULL for what is no address. */
static char *redact_address(struct redactor *redactor, const char *text)
{
	struct in6_addr address;

	if (!strcmp(text, "0.0.0.0") || !strcmp(text, "127.0.0.1") || !strcmp(text, "::") ||
	    !strcmp(text, "::1"))
		return xstrdup(text);
	if (inet_pton(AF_INET, text, &address) == 1)
		return replaced(redactor, starts_with(text, "127.") ? NAME_LOOPBACK : NAME_IPV4,
				text);
	return inet_pton(AF_INET6, text, &address) == 1 ? replaced(redactor, NAME_IPV6, text) :
							  NULL;
}

/* What stands for the longest secret that begins here, or NULL. */
static char *secret_at(struct redactor *redactor, const char *at, bool may_be_cut, size_t *length)
{
	const struct secret *found = NULL;
	AUTO_FREE char *address = NULL;

	*length = 0;
	arr_each(secret, redactor->secrets) {
		size_t common = strnlen(at, strlen(secret->name));

		if (common > *length && !strncasecmp(at, secret->name, common) &&
		    (secret->name[common] ? may_be_cut && common >= LEAST_STUB :
					    !isalpha((unsigned char)at[common]))) {
			found = secret;
			*length = common;
		}
	}
	if (found)
		return replaced(redactor, found->kind, found->name);
	for (*length = strspn(at, DIGITS "."); *length && at[*length - 1] == '.';)
		--*length;
	address = format("%.*s", (int)*length, at);
	if (may_be_cut && !at[strspn(at, DIGITS ".")] &&
	    strchr(address, '.') != strrchr(address, '.'))
		return redact_address(redactor, address) ?: replaced(redactor, NAME_PART, address);
	return redact_address(redactor, address);
}

char *redact_within(struct redactor *redactor, const char *text)
{
	bool may_be_cut = strlen(text) == SNAG_COMM_LEN - 1;
	char *result = NULL;
	size_t size, length;
	FILE *out;

	if (!redactor || !(out = open_memstream(&result, &size)))
		return xstrdup(redactor ? "" : text);
	for (const char *at = text; *at; at += length) {
		bool begins_word = at == text || !isalnum((unsigned char)at[-1]);
		AUTO_FREE char *other = begins_word ? secret_at(redactor, at, may_be_cut, &length) :
						      NULL;

		length = other ? length : 1;
		fwrite(other ?: at, other ? strlen(other) : 1, 1, out);
	}
	fclose(out);
	return result;
}

char *redact_whole(struct redactor *redactor, const char *text)
{
	return replaced(redactor, NAME_PART, text);
}

char *redact_host(struct redactor *redactor, const char *name)
{
	return redact_address(redactor, name) ?: replaced(redactor, NAME_HOST, name);
}

char *redact_user(struct redactor *redactor, const char *name)
{
	return strcmp(name, "root") ? replaced(redactor, NAME_USER, name) : xstrdup(name);
}

/* Each part between slashes, in turn. */
static char *by_parts(struct redactor *redactor, const char *text, redact_fn redact)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *result = xstrdup("");

	for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
		AUTO_FREE char *other = redact(redactor, part);

		append(&result, "%s%s", other, rest ? "/" : "");
	}
	return result;
}

static char *container_part(struct redactor *redactor, const char *part)
{
	return replaced(redactor, NAME_CONTAINER, part);
}

char *redact_container(struct redactor *redactor, const char *name)
{
	return by_parts(redactor, name, container_part);
}

static bool is_public(const char *word)
{
	size_t length = strlen(word);

	for (const char *at = asset_public_words; *word && (at = strstr(at + 1, word));) {
		if (at[-1] == ' ' && isspace((unsigned char)at[length]))
			return !strpbrk(word, " \n");
	}
	return false;
}

static bool is_kernel_disk(const char *name)
{
	static regex_t pattern;

	if (!pattern.re_nsub)
		regcomp(&pattern, KERNEL_DISK_NAMES, REG_EXTENDED);
	return !regexec(&pattern, name, 0, NULL, 0);
}

static char *path_part(struct redactor *redactor, const char *part)
{
	const char *dot = strrchr(part, '.'), *suffix = dot && dot[1] && is_public(dot) ? dot : "";
	AUTO_FREE char *stem = format("%.*s", (int)(strlen(part) - strlen(suffix)), part);
	char *result = is_public(part) ? xstrdup(stem) : replaced(redactor, NAME_PART, stem);

	append(&result, "%s", suffix);
	return result;
}

char *redact_path(struct redactor *redactor, const char *path)
{
	if (starts_with(path, "/dev/") && is_kernel_disk(path + strlen("/dev/")))
		return xstrdup(path);
	return by_parts(redactor, path, path_part);
}

/* A logical volume is often named after its host. */
char *redact_disk(struct redactor *redactor, const char *name)
{
	return is_kernel_disk(name) ? xstrdup(name) : replaced(redactor, NAME_VOLUME, name);
}

/* "host:rest" or "[host]:rest". */
static char *with_host(struct redactor *redactor, const char *text, const char *colon,
		       const char *rest)
{
	bool is_bracketed = *text == '[' && colon > text + 1 && colon[-1] == ']';
	AUTO_FREE char *host =
		format("%.*s", (int)(colon - text) - 2 * is_bracketed, text + is_bracketed);
	AUTO_FREE char *other = redact_host(redactor, host);

	return format(is_bracketed ? "[%s]:%s" : "%s:%s", other, rest);
}

char *redact_endpoint(struct redactor *redactor, const char *endpoint)
{
	const char *colon = strrchr(endpoint, ':');
	AUTO_FREE char *path = NULL;

	if (strspn(endpoint, "[" DIGITS) && colon && colon[1] &&
	    !colon[1 + strspn(colon + 1, DIGITS)])
		return with_host(redactor, endpoint, colon, colon + 1);
	path = redact_path(redactor, endpoint + (*endpoint == '@'));
	return format("%s%s", *endpoint == '@' ? "@" : "", path);
}

char *redact_mount_source(struct redactor *redactor, const char *source)
{
	const char *export = strstr(source, ":/");
	AUTO_FREE char *rest = NULL;

	if (starts_with(source, "/dev/mapper/")) {
		rest = redact_disk(redactor, source + strlen("/dev/mapper/"));
		return format("/dev/mapper/%s", rest);
	}
	if (!export || *source == '/')
		return redact_path(redactor, source);
	rest = redact_path(redactor, export + 1);
	return with_host(redactor, source, export, rest);
}
