/* A long list that is gathered for a reply. As text it takes a tenth of the memory. */
#pragma once

#include "server/e2b/errand.h"

/* Takes `item`. */
void text_list_add(struct buf *list, json_t *item);
/* Finishes the errand with {name: [...]}, and empties the list. */
void text_list_reply(struct errand *errand, const char *name, struct buf *list);
