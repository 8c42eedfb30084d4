#include "backends/snapshots/attributes.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

static bool is_own(const struct id_shift *ids, uid_t id)
{
	return ids->count == 0 || id - ids->from < ids->count;
}

static uid_t shifted(const struct id_shift *ids, uid_t id)
{
	return is_own(ids, id) ? id - ids->from + ids->to : ids->to;
}

static mode_t mode_for(const struct stat *status, const struct id_shift *ids)
{
	bool keeps_owner = is_own(ids, status->st_uid) && is_own(ids, status->st_gid);
	return status->st_mode & (keeps_owner ? ALLPERMS : ACCESSPERMS | S_ISVTX);
}

static void shift_acl(char *value, size_t length, const struct id_shift *ids)
{
	struct posix_acl_xattr_entry entry;
	for (size_t at = sizeof(struct posix_acl_xattr_header); at + sizeof entry <= length;
	     at += sizeof entry) {
		memcpy(&entry, value + at, sizeof entry);
		if (le16toh(entry.e_tag) == ACL_USER || le16toh(entry.e_tag) == ACL_GROUP)
			entry.e_id = htole32(shifted(ids, le32toh(entry.e_id)));
		memcpy(value + at, &entry, sizeof entry);
	}
}

static bool is_acl(const char *name)
{
	return text_starts_with(name, "system.posix_acl_");
}

static int copy_extended(int source, int target, const char *name, const struct id_shift *ids)
{
	char value[XATTR_SIZE_MAX];
	ssize_t length = fgetxattr(source, name, value, sizeof value);
	if (length < 0)
		return errno == ENODATA ? 0 : -1;
	if (is_acl(name))
		shift_acl(value, (size_t)length, ids);
	return fsetxattr(target, name, value, (size_t)length, 0);
}

/* An access list sets the mode, which may forbid the others, so the lists come last. */
static int copy_all_extended(int source, int target, const struct id_shift *ids)
{
	char names[XATTR_LIST_MAX];
	ssize_t length = flistxattr(source, names, sizeof names);
	if (length < 0)
		return errno == ENOTSUP ? 0 : -1;
	for (const char *name = names; name < names + length; name += strlen(name) + 1)
		if ((text_starts_with(name, "user.") ||
		     text_starts_with(name, "trusted.overlay.")) &&
		    copy_extended(source, target, name, ids) < 0)
			return -1;
	for (const char *name = names; name < names + length; name += strlen(name) + 1)
		if (is_acl(name) && copy_extended(source, target, name, ids) < 0)
			return -1;
	return 0;
}

int attributes_copy(int source, int target, const struct stat *status, const struct id_shift *ids)
{
	if (ids->count > 0 &&
	    fchown(target, shifted(ids, status->st_uid), shifted(ids, status->st_gid)) < 0)
		return -1;
	if (copy_all_extended(source, target, ids) < 0 || fchmod(target, mode_for(status, ids)) < 0)
		return -1;
	return futimens(target, (struct timespec[]){status->st_atim, status->st_mtim});
}

int attributes_set(int directory, const char *name, const struct stat *status,
		   const struct id_shift *ids)
{
	if (ids->count > 0 && fchownat(directory, name, shifted(ids, status->st_uid),
				       shifted(ids, status->st_gid), AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (!S_ISLNK(status->st_mode) && fchmodat(directory, name, mode_for(status, ids), 0) < 0)
		return -1;
	return utimensat(directory, name, (struct timespec[]){status->st_atim, status->st_mtim},
			 AT_SYMLINK_NOFOLLOW);
}
