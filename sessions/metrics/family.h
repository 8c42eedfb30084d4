/* A metric and its series, in Prometheus's text format. Any thread may call these. */
#pragma once

#include "base/buf.h"
#include "base/map.h"

#define FAMILY_LABELS_MAX 3
/* Further label sets are counted together, with each value as FAMILY_OVERFLOW. */
#define FAMILY_SERIES_MAX 2000
#define FAMILY_OVERFLOW "(other)"

enum family_type {
	FAMILY_COUNTER,
	FAMILY_GAUGE,
	FAMILY_HISTOGRAM, /* of seconds */
};

struct family {
	const char *name;
	enum family_type type;
	const char *help; /* one line, with no backslash */
	const char *labels[FAMILY_LABELS_MAX];

	/* The rest is family.c's. */
	struct map by_labels;
	struct series *first, *last;
};

/* family_add(&calls, 1, "getSandbox", "ok"): a value for each label follows the amount. For a
 * histogram, the amount is one observation. */
#define family_add(family, amount, ...)                                                            \
	family_add_to(family, amount,                                                              \
		      (const char *const[1 + FAMILY_LABELS_MAX]){"", ##__VA_ARGS__} + 1)
void family_add_to(struct family *family, double amount, const char *const *values);
void family_write(struct family *family, struct buf *out);
/* Forgets every series. */
void family_clear(struct family *family);

/* Writes a metric that is one number. */
void family_write_single(struct buf *out, const char *name, enum family_type type, const char *help,
			 double value);
