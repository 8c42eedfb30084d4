#include "base/tar/header.h"

#include "base/utf8.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* The most that eleven octal digits hold. */
#define OCTAL_MAX 077777777777LL
#define NANOSECONDS 1000000000L

struct ustar {
	char name[100], mode[8], uid[8], gid[8], size[12], modified[12], checksum[8];
	char type;
	char target[100], magic[6], version[2], user[32], group[32], major[8], minor[8];
	char prefix[155], unused[12];
};
_Static_assert(sizeof(struct ustar) == TAR_BLOCK, "a header is one block");

size_t tar_padding(uint64_t size)
{
	return (size_t)(-size % TAR_BLOCK);
}

void tar_append_zeroes(struct buf *out, size_t count)
{
	if (count > 0)
		memset(buf_reserve(out, count), 0, count);
	out->length += count;
}

static int64_t checksum(struct ustar block)
{
	memset(block.checksum, ' ', sizeof block.checksum);
	int64_t sum = 0;
	for (size_t i = 0; i < sizeof block; i++)
		sum += ((const uint8_t *)&block)[i];
	return sum;
}

/* Writing */

static void put_octal(char *field, size_t size, int64_t value)
{
	value = MIN(MAX(value, 0), OCTAL_MAX);
	for (size_t i = size - 1; i-- > 0; value /= 8)
		field[i] = (char)('0' + value % 8);
}

static void append_block(struct buf *out, const struct tar_header *header)
{
	struct ustar block = {.type = header->type, .magic = "ustar", .version = {'0', '0'}};
	memcpy(block.name, header->name, strnlen(header->name, sizeof block.name));
	if (header->target != NULL)
		memcpy(block.target, header->target, strnlen(header->target, sizeof block.target));
	put_octal(block.mode, sizeof block.mode, header->mode);
	put_octal(block.uid, sizeof block.uid, 0);
	put_octal(block.gid, sizeof block.gid, 0);
	put_octal(block.size, sizeof block.size, (int64_t)header->size);
	put_octal(block.modified, sizeof block.modified, header->modified.tv_sec);
	put_octal(block.checksum, sizeof block.checksum, checksum(block));
	buf_append(out, &block, sizeof block);
}

/* A record begins with its length, which counts its own digits. */
static void add_record(struct buf *records, const char *key, const char *value)
{
	size_t rest = strlen(key) + strlen(value) + strlen(" =\n");
	size_t length = rest;
	while (length != rest + (size_t)snprintf(NULL, 0, "%zu", length))
		length++;
	buf_printf(records, "%zu %s=%s\n", length, key, value);
}

static void add_if_long(struct buf *records, const char *key, const char *name)
{
	if (name == NULL || strlen(name) <= sizeof((struct ustar){0}).name)
		return;
	if (!utf8_is_valid(name, strlen(name)))
		add_record(records, "hdrcharset", "BINARY");
	add_record(records, key, name);
}

void tar_append_header(struct buf *out, const struct tar_header *header)
{
	auto_buf struct buf records = {0};
	char number[48];
	add_if_long(&records, "path", header->name);
	add_if_long(&records, "linkpath", header->target);
	if (header->size > OCTAL_MAX) {
		snprintf(number, sizeof number, "%" PRIu64, header->size);
		add_record(&records, "size", number);
	}
	struct timespec time = header->modified;
	if (time.tv_nsec != 0 || time.tv_sec < 0 || time.tv_sec > OCTAL_MAX) {
		snprintf(number, sizeof number, "%lld.%09ld", (long long)time.tv_sec,
			 time.tv_sec < 0 ? 0 : time.tv_nsec);
		add_record(&records, "mtime", number);
	}
	if (records.length > 0) {
		append_block(out, &(struct tar_header){.type = TAR_PAX,
						       .name = "PaxHeader",
						       .mode = 0644,
						       .size = records.length});
		buf_append(out, records.data, records.length);
		tar_append_zeroes(out, tar_padding(records.length));
	}
	append_block(out, header);
}

/* Reading */

static int fail_damaged(struct error *err)
{
	return fail(err, E_INVALID, "this is not a tar archive, or it is damaged");
}

/* Octal, or GNU's signed base 256, of which the last eight bytes count. */
static int64_t get_number(const char *field, size_t size)
{
	if ((uint8_t)field[0] & 0x80)
		return (int64_t)load_u64((const uint8_t *)field + size - sizeof(uint64_t));
	char digits[16] = "";
	memcpy(digits, field, size);
	return strtoll(digits, NULL, 8);
}

static const char *compression_of(const uint8_t *start)
{
	static const char *const marks[][2] = {
		{"\x1f\x8b", "gzip"},         {"BZh", "bzip2"},      {"\3757zXZ", "xz"},
		{"\x28\xb5\x2f\xfd", "zstd"}, {"PK\x03\x04", "zip"},
	};
	for (size_t i = 0; i < COUNT(marks); i++)
		if (memcmp(start, marks[i][0], strlen(marks[i][0])) == 0)
			return marks[i][1];
	return NULL;
}

int tar_parse_header(const uint8_t block[TAR_BLOCK], struct tar_header *header, struct error *err)
{
	struct ustar fields;
	memcpy(&fields, block, sizeof fields);
	int64_t size = get_number(fields.size, sizeof fields.size);
	if (get_number(fields.checksum, sizeof fields.checksum) != checksum(fields) || size < 0) {
		const char *compression = compression_of(block);
		return compression == NULL ? fail_damaged(err)
					   : fail(err, E_INVALID,
						  "this is %s, not plain tar: decompress it first",
						  compression);
	}
	/* GNU's magic differs, and it keeps other things in the prefix. */
	bool has_prefix =
		memcmp(fields.magic, "ustar", sizeof fields.magic) == 0 && fields.prefix[0] != '\0';
	header->name = mem_printf("%.*s%s%.100s", has_prefix ? (int)sizeof fields.prefix : 0,
				  fields.prefix, has_prefix ? "/" : "", fields.name);
	header->target = mem_printf("%.100s", fields.target);
	header->type = fields.type;
	if (fields.type == '\0' || fields.type == '7')
		header->type = TAR_FILE;
	header->mode = (mode_t)get_number(fields.mode, sizeof fields.mode);
	header->uid = (uint32_t)get_number(fields.uid, sizeof fields.uid);
	header->gid = (uint32_t)get_number(fields.gid, sizeof fields.gid);
	header->size = (uint64_t)size;
	header->modified.tv_sec = get_number(fields.modified, sizeof fields.modified);
	return 0;
}

bool tar_is_extension(char type)
{
	return type == TAR_PAX || type == TAR_PAX_GLOBAL || type == TAR_LONG_NAME ||
	       type == TAR_LONG_TARGET;
}

static void set_text(char **member, const char *text)
{
	free(*member);
	*member = mem_strdup(text);
}

static struct timespec parse_time(const char *text)
{
	char *end;
	struct timespec time = {.tv_sec = strtoll(text, &end, 10)};
	if (*end == '.')
		for (long unit = NANOSECONDS / 10; unit > 0 && isdigit((uint8_t) * ++end);
		     unit /= 10)
			time.tv_nsec += (*end - '0') * unit;
	return time;
}

static int take_record(struct tar_header *extended, const char *key, const char *value,
		       struct error *err)
{
	if (strcmp(key, "path") == 0) {
		set_text(&extended->name, value);
	} else if (strcmp(key, "linkpath") == 0) {
		set_text(&extended->target, value);
	} else if (strcmp(key, "size") == 0) {
		if (!isdigit((uint8_t)value[0]))
			return fail_damaged(err);
		extended->size = (uint64_t)strtoll(value, NULL, 10);
		extended->has_size = true;
	} else if (strcmp(key, "uid") == 0) {
		extended->uid = (uint32_t)strtoul(value, NULL, 10);
		extended->has_uid = true;
	} else if (strcmp(key, "gid") == 0) {
		extended->gid = (uint32_t)strtoul(value, NULL, 10);
		extended->has_gid = true;
	} else if (strcmp(key, "mtime") == 0) {
		extended->modified = parse_time(value);
		extended->has_modified = true;
	} else if (text_starts_with(key, "GNU.sparse.")) {
		return fail(err, E_INVALID,
			    "the archive has a sparse file: pack it without --sparse");
	}
	return 0;
}

static int parse_records(char *text, size_t left, struct tar_header *extended, struct error *err)
{
	while (left > 0) {
		char *space;
		size_t length = strtoul(text, &space, 10);
		if (length > left || *space != ' ' || space >= text + length ||
		    text[length - 1] != '\n')
			return fail_damaged(err);
		text[length - 1] = '\0';
		char *equals = strchr(space, '=');
		if (equals == NULL)
			return fail_damaged(err);
		*equals = '\0';
		if (take_record(extended, space + 1, equals + 1, err) < 0)
			return -1;
		text += length;
		left -= length;
	}
	return 0;
}

int tar_parse_extension(char type, struct buf *content, struct tar_header *extended,
			struct error *err)
{
	const char *text = buf_text(content);
	if (type == TAR_LONG_NAME)
		set_text(&extended->name, text);
	else if (type == TAR_LONG_TARGET)
		set_text(&extended->target, text);
	else if (type == TAR_PAX)
		return parse_records((char *)content->data, content->length, extended, err);
	return 0;
}

void tar_apply_extensions(struct tar_header *header, struct tar_header *extended)
{
	if (extended->name != NULL)
		set_text(&header->name, extended->name);
	if (extended->target != NULL)
		set_text(&header->target, extended->target);
	if (extended->has_uid)
		header->uid = extended->uid;
	if (extended->has_gid)
		header->gid = extended->gid;
	if (extended->has_size)
		header->size = extended->size;
	if (extended->has_modified)
		header->modified = extended->modified;
	tar_header_free(extended);
}

void tar_header_free(struct tar_header *header)
{
	free(header->name);
	free(header->target);
	*header = (struct tar_header){0};
}
