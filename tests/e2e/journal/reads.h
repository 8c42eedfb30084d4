/* Reading a log in every way, and comparing with the model. */
#pragma once

#include "tests/e2e/journal/model.h"

/* One read with a random stream, offset, limit and form. The server must have all of the model. */
void check_random_read(const struct model *model, struct random *random);
/* All of each stream. */
void check_whole_log(const struct model *model);

/* A reader that follows the log while it grows and is trimmed. */
struct follower {
	enum stream stream;
	size_t offset;
	struct api_call *call;
	struct reply *reply;
};

void follower_begin(struct follower *follower, const struct model *model, struct random *random);
/* Waits for its end, which a closed log or a killed server brings. */
void follower_end(struct follower *follower);
/* Checks one that has ended, if there is one, and clears it. */
void follower_check(struct follower *follower, const struct model *model);
