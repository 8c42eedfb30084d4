#include "tests/e2e/journal/trims.h"

#include <sys/param.h>

#define SMALL_LOG MIB

static struct range gap_of(const struct reply *process)
{
	json_t *gap = json_of(process, "gaps.0");
	require(json_of(process, "gaps.1") == NULL);
	return (struct range){(size_t)json_get_int(gap, "from", 0),
			      (size_t)json_get_int(gap, "to", 0)};
}

static size_t length_of(struct range range)
{
	return range.to - range.from;
}

/* The most that can be in one chunk with the byte at `offset`. */
static struct range widest_chunk(const struct model *model, size_t offset)
{
	struct range chunk = {0};
	each_write (write, model) {
		if (!write->may_join && chunk.to > offset)
			break;
		chunk = (struct range){write->may_join ? chunk.from : write->range.from,
				       write->range.to};
	}
	return chunk;
}

static bool is_between_writes(const struct model *model, size_t offset)
{
	each_write (write, model)
		if (write->range.from < offset && offset < write->range.to)
			return false;
	return offset <= model_size(model);
}

#define expect_of_gap(condition)                                                                   \
	expect(condition, model, "the gap in %zu bytes went from %zu-%zu to %zu-%zu",              \
	       model_size(model), model->gap.from, model->gap.to, gap.from, gap.to)

static void widen_gap(struct model *model, struct range gap)
{
	expect_of_gap(length_of(model->gap) == 0 ||
		      (gap.from <= model->gap.from && gap.to >= model->gap.to));
	expect_of_gap(is_between_writes(model, gap.from) && is_between_writes(model, gap.to));
	model->gap = gap;
}

/* All chunks go that lie wholly between the head and the newest bytes. */
void check_log_cap(struct model *model, const struct reply *process, struct log_limits limits)
{
	struct range gap = gap_of(process);
	if (model_size(model) <= limits.bytes) {
		expect_of_gap(gap.from == model->gap.from && gap.to == model->gap.to);
		return;
	}
	size_t newest = model_size(model) - (limits.bytes - limits.head_bytes);
	struct range must_go = {widest_chunk(model, limits.head_bytes - 1).to,
				widest_chunk(model, newest).from};
	if (length_of(model->gap) > 0) {
		expect_of_gap(gap.from == model->gap.from && gap.to >= must_go.to);
	} else if (length_of(gap) > 0 || must_go.from < must_go.to) {
		expect_of_gap(gap.from >= limits.head_bytes && gap.from <= must_go.from);
		expect_of_gap(gap.to >= must_go.to);
	}
	expect_of_gap(gap.to <= MAX(newest, model->gap.to));
	widen_gap(model, gap);
}

static struct range ask_gap(const struct model *model)
{
	return gap_of(assert_status(api_get("%s", model->path), 200));
}

void await_expiry(struct model *model)
{
	wait_until(length_of(ask_gap(model)) == model_size(model));
	model->gap = (struct range){0, model_size(model)};
}

/* Rules that make room */

struct rule {
	size_t cap;
	size_t head_bytes; /* of an open log, which go only after all the rest of it */
	bool is_quota;
};

static bool is_counted(const struct rule *rule, const struct model *model)
{
	return !rule->is_quota || !model->is_finished;
}

static size_t ask_total(const struct rule *rule, struct model **models)
{
	size_t total = 0;
	for (; *models != NULL; models++)
		if (is_counted(rule, *models))
			total += model_size(*models) - length_of(ask_gap(*models));
	return total;
}

enum turn {
	STALE,
	LARGE_CLOSED,
	LARGE_OPEN,
	SMALL_CLOSED,
	SMALL_OPEN
};

static enum turn turn_of(const struct rule *rule, const struct model *model)
{
	if (rule->is_quota || !model->is_closed)
		return model_kept(model) > SMALL_LOG ? LARGE_OPEN : SMALL_OPEN;
	if (model->is_stale)
		return STALE;
	return model_size(model) > SMALL_LOG ? LARGE_CLOSED : SMALL_CLOSED;
}

static bool is_open(enum turn turn)
{
	return turn == LARGE_OPEN || turn == SMALL_OPEN;
}

/* `victim` is a log as it was before it lost bytes, and `spared` one as it is now. */
static void check_order(const struct rule *rule, const struct model *victim,
			const struct model *spared)
{
	enum turn turn = turn_of(rule, victim);
	bool comes_first = is_open(turn) ? model_kept(spared) > model_kept(victim)
					 : spared->closed_at < victim->closed_at;
	if (turn_of(rule, spared) != turn)
		comes_first = turn_of(rule, spared) < turn;
	expect(!comes_first || model_kept(spared) == 0, victim, "%s was to go first", spared->path);
}

/* Returns the most that the last step on this log can have dropped. */
static size_t take_trim(const struct rule *rule, struct model *model, struct range gap)
{
	expect_of_gap(is_counted(rule, model));
	size_t kept = model_kept(model);
	bool was_open = is_open(turn_of(rule, model));
	size_t head = length_of(model->gap) > 0 ? model->gap.from : rule->head_bytes;
	expect_of_gap(gap.from >= head || gap.to == model_size(model) || !was_open ||
		      widest_chunk(model, head - 1).to == model_size(model));
	widen_gap(model, gap);
	return was_open ? MAX(length_of(widest_chunk(model, gap.from)),
			      length_of(widest_chunk(model, gap.to - 1)))
			: kept;
}

static void await_room(const struct rule *rule, struct model **models)
{
	wait_until(ask_total(rule, models) <= rule->cap);
	auto_buf struct buf victims = {0};
	size_t last_step = 0;
	for (struct model **model = models; *model != NULL; model++) {
		struct range gap = ask_gap(*model);
		if (gap.from == (*model)->gap.from && gap.to == (*model)->gap.to)
			continue;
		buf_append(&victims, *model, sizeof **model);
		size_t step = take_trim(rule, *model, gap);
		last_step = MAX(last_step, step);
	}
	for (size_t at = 0; at < victims.length; at += sizeof **models) {
		const struct model *victim = (const struct model *)(victims.data + at);
		expect(at > 0 || ask_total(rule, models) + last_step > rule->cap, victim,
		       "too much went");
		for (struct model **model = models; *model != NULL; model++)
			if (is_counted(rule, *model) && (*model)->path != victim->path)
				check_order(rule, victim, *model);
	}
}

void await_total_cap(struct model **models, size_t cap, struct log_limits limits)
{
	await_room(&(struct rule){cap, MIN(limits.head_bytes, cap / 4), false}, models);
}

void await_quota(struct model **models, size_t quota, struct log_limits limits)
{
	await_room(&(struct rule){quota, limits.head_bytes, true}, models);
}
