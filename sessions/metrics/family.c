#include "sessions/metrics/family.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>

static const double bounds[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,   0.05,
				0.1,    0.25,  1,      5,     30,   INFINITY};

struct series {
	struct series *next;
	char *labels; /* as they are written, each with a comma after it */
	double sum;
	uint64_t buckets[COUNT(bounds)]; /* each observation is in one */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void format_labels(const struct family *family, const char *const *values, struct buf *out)
{
	for (size_t i = 0; i < FAMILY_LABELS_MAX && family->labels[i] != NULL; i++) {
		buf_append_text(out, family->labels[i]);
		buf_append_text(out, "=\"");
		for (const char *at = values[i]; *at != '\0'; at++) {
			if (*at == '\\' || *at == '"' || *at == '\n')
				buf_append_u8(out, '\\');
			buf_append_u8(out, *at == '\n' ? 'n' : (uint8_t)*at);
		}
		buf_append_text(out, "\",");
	}
}

/* NULL if it is new and may not be added. */
static struct series *find_series(struct family *family, const char *const *values, bool may_add)
{
	auto_buf struct buf text = {0};
	format_labels(family, values, &text);
	const char *labels = buf_text(&text);
	struct series *series = map_get(&family->by_labels, labels, text.length);
	if (series != NULL || !may_add)
		return series;
	series = mem_alloc(sizeof *series);
	series->labels = mem_strdup(labels);
	map_put(&family->by_labels, labels, text.length, series);
	*(family->last == NULL ? &family->first : &family->last->next) = series;
	family->last = series;
	return series;
}

void family_add_to(struct family *family, double amount, const char *const *values)
{
	static const char *const overflow[FAMILY_LABELS_MAX] = {FAMILY_OVERFLOW, FAMILY_OVERFLOW,
								FAMILY_OVERFLOW};
	size_t bucket = 0;
	while (amount > bounds[bucket])
		bucket++;
	pthread_mutex_lock(&lock);
	struct series *series =
		find_series(family, values, family->by_labels.count < FAMILY_SERIES_MAX);
	if (series == NULL)
		series = find_series(family, overflow, true);
	series->sum += amount;
	series->buckets[bucket]++;
	pthread_mutex_unlock(&lock);
}

static void write_sample(struct buf *out, const char *name, const char *suffix, const char *labels,
			 double value)
{
	buf_printf(out, "%s%s", name, suffix);
	if (labels[0] != '\0') {
		buf_printf(out, "{%s", labels);
		out->data[out->length - 1] = '}';
	}
	buf_printf(out, " %.15g\n", value);
}

static void write_histogram(struct buf *out, const char *name, const struct series *series)
{
	uint64_t count = 0;
	for (size_t i = 0; i < COUNT(bounds); i++) {
		auto_free char *labels =
			isinf(bounds[i]) ? mem_printf("%sle=\"+Inf\",", series->labels)
					 : mem_printf("%sle=\"%g\",", series->labels, bounds[i]);
		count += series->buckets[i];
		write_sample(out, name, "_bucket", labels, (double)count);
	}
	write_sample(out, name, "_sum", series->labels, series->sum);
	write_sample(out, name, "_count", series->labels, (double)count);
}

static void write_head(struct buf *out, const char *name, enum family_type type, const char *help)
{
	static const char *const types[] = {"counter", "gauge", "histogram"};
	buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, types[type]);
}

void family_write(struct family *family, struct buf *out)
{
	write_head(out, family->name, family->type, family->help);
	pthread_mutex_lock(&lock);
	for (const struct series *series = family->first; series != NULL; series = series->next) {
		if (family->type == FAMILY_HISTOGRAM)
			write_histogram(out, family->name, series);
		else
			write_sample(out, family->name, "", series->labels, series->sum);
	}
	pthread_mutex_unlock(&lock);
}

void family_clear(struct family *family)
{
	pthread_mutex_lock(&lock);
	while (family->first != NULL) {
		struct series *series = family->first;
		family->first = series->next;
		free(series->labels);
		free(series);
	}
	family->last = NULL;
	map_clear(&family->by_labels);
	pthread_mutex_unlock(&lock);
}

void family_write_single(struct buf *out, const char *name, enum family_type type, const char *help,
			 double value)
{
	write_head(out, name, type, help);
	write_sample(out, name, "", "", value);
}
