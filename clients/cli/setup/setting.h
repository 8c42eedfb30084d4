/* Making one setting, and taking it back.
 *
 * A setting is {"path", "value", "rule"}. By its rule, where the path has another value:
 *   "force"  replaces it;
 *   "offer"  leaves it, unless we wrote it;
 *   "fill"   leaves it, without a word;
 *   "list"   adds ours to it, an array.
 * The record of a change is the setting, with "previous", the text that it replaced, or else
 * "existed", how much of the path was there already. */
#pragma once

#include "clients/cli/setup/document.h"

/* Both describe what they do in `report`, an array of lines. `records` is the file's array. */
int setting_apply(struct document *document, const json_t *setting, json_t *records, json_t *report,
		  struct error *err);
int setting_undo(struct document *document, const json_t *record, json_t *report,
		 struct error *err);
bool setting_record_is_valid(const json_t *record);
