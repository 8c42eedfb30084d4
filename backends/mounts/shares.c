#include "backends/mounts/shares.h"

#include "backends/mounts/path.h"
#include "base/fd.h"

#include <string.h>
#include <sys/stat.h>

struct share *shares_add(struct shares *shares, enum share_kind kind, const char *target,
			 const char *text, int fd)
{
	shares->items = mem_resize(shares->items, (shares->count + 1) * sizeof *shares->items);
	struct share *share = &shares->items[shares->count++];
	*share = (struct share){
		.kind = kind, .target = mem_strdup(target), .text = mem_strdup(text), .fd = fd};
	return share;
}

void shares_cover(struct shares *shares, size_t index, const char *relative)
{
	auto_fd int fd = path_pin(shares->items[index].fd, relative);
	auto_free char *target = mem_printf("%s/%s", shares->items[index].target, relative);
	struct stat status;
	if (fd >= 0 && fstat(fd, &status) == 0 &&
	    shares_find(shares, shares->count, target) == &shares->items[index])
		shares_add(shares, S_ISDIR(status.st_mode) ? SHARE_EMPTY : SHARE_TEXT, target, "",
			   -1);
}

const struct share *shares_find(const struct shares *shares, size_t count, const char *target)
{
	const struct share *found = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct share *share = &shares->items[i];
		if (path_below(target, share->target) != NULL &&
		    (found == NULL || strlen(share->target) > strlen(found->target)))
			found = share;
	}
	return found;
}

static int compare_targets(const void *first, const void *second)
{
	return strcmp(((const struct share *)first)->target,
		      ((const struct share *)second)->target);
}

void shares_sort(struct shares *shares)
{
	if (shares->count > 0)
		qsort(shares->items, shares->count, sizeof *shares->items, compare_targets);
}

bool shares_any_writable(const struct shares *shares)
{
	for (size_t i = 0; i < shares->count; i++)
		if (shares->items[i].writable)
			return true;
	return false;
}

void shares_set_variable(struct shares *shares, const char *name, const char *value)
{
	if (shares->environment == NULL)
		shares->environment = json_object();
	json_object_set_new(shares->environment, name, json_string_nocheck(value));
}

void shares_truncate(struct shares *shares, size_t count)
{
	while (shares->count > count) {
		struct share *share = &shares->items[--shares->count];
		free(share->target);
		free(share->text);
		fd_close(&share->fd);
	}
}

void shares_prune(struct shares *shares, size_t first)
{
	for (size_t i = shares->count; i-- > first;) {
		struct share share = shares->items[i];
		auto_free char *parent = path_parent(share.target);
		const struct share *outer = shares_find(shares, shares->count, parent);
		if (outer == NULL || (outer->kind == SHARE_DIRECTORY && share.kind != SHARE_LINK))
			continue;
		shares->items[i] = shares->items[shares->count - 1];
		shares->items[shares->count - 1] = share;
		shares_truncate(shares, shares->count - 1);
	}
}

void shares_free(struct shares *shares)
{
	shares_truncate(shares, 0);
	free(shares->items);
	json_decref(shares->environment);
	*shares = (struct shares){0};
}

int interior_check(const struct interior *interior, const char *target, struct error *err)
{
	const char *needed = NULL;
	const char *below = path_below(interior->home, target);
	if (below != NULL && *below != '\0')
		needed = interior->home;
	for (const char *const *path = system_directories; *path != NULL; path++)
		if (strcmp(*path, target) == 0)
			needed = *path;
	for (const char *const *path = interior->reserved; *path != NULL; path++)
		if (path_below(*path, target) != NULL || path_below(target, *path) != NULL)
			needed = *path;
	return needed == NULL
		       ? 0
		       : fail(err, E_INVALID,
			      "nothing can be mounted at %s, since the sandbox needs its own "
			      "%s; choose another target",
			      target, needed);
}
