#include "tests/e2e/journal/model.h"

#include <sys/param.h>

const char *model_place;

const uint8_t *model_writes_end(const struct model *model)
{
	return model->writes.data == NULL ? NULL : model->writes.data + model->writes.length;
}

void model_write(struct model *model, enum stream stream, const void *data, size_t length,
		 bool may_join)
{
	struct write write = {stream, {model_size(model), model_size(model) + length}, may_join};
	buf_append(&model->writes, &write, sizeof write);
	buf_append(&model->bytes[BOTH], data, length);
	buf_append(&model->bytes[stream], data, length);
}

size_t model_size(const struct model *model)
{
	return model->bytes[BOTH].length;
}

size_t model_kept(const struct model *model)
{
	return model_size(model) - (model->gap.to - model->gap.from);
}

size_t model_offset_in(const struct model *model, enum stream stream, size_t offset)
{
	size_t count = 0;
	each_write (write, model)
		if ((stream == BOTH || stream == write->stream) && write->range.from < offset)
			count += MIN(write->range.to, offset) - write->range.from;
	return count;
}

struct range model_gap_in(const struct model *model, enum stream stream)
{
	return (struct range){model_offset_in(model, stream, model->gap.from),
			      model_offset_in(model, stream, model->gap.to)};
}

json_t *model_status(const struct model *model)
{
	bool has_exited = model->has_ended && !model->is_lost;
	return pack("{s:s, s:I, s:I, s:I, s:o?, s:o?, s:b, s:b, s:b}", "state",
		    has_exited       ? "exited"
		    : model->is_lost ? "lost"
				     : "running",
		    "output_bytes", (json_int_t)model_size(model), "stdout_bytes",
		    (json_int_t)model->bytes[OUT].length, "stderr_bytes",
		    (json_int_t)model->bytes[ERR].length, "exit_code",
		    has_exited ? json_integer(model->exit_code) : NULL, "exit_offset",
		    model->has_ended ? json_integer((json_int_t)model->exit_offset) : NULL,
		    "output_open", !model->is_closed, "output_cut_short", model->is_cut_short,
		    "active", !model->is_finished);
}

void model_free(struct model *model)
{
	for (size_t i = 0; i < COUNT(model->bytes); i++)
		buf_free(&model->bytes[i]);
	buf_free(&model->writes);
}
