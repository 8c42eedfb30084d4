#include "server/e2b/text_list.h"

void text_list_add(struct buf *list, json_t *item)
{
	if (list->length > 0)
		buf_append_u8(list, ',');
	json_append(list, item);
	json_decref(item);
}

void text_list_reply(struct errand *errand, const char *name, struct buf *list)
{
	auto_buf struct buf body = {0};
	buf_printf(&body, "{\"%s\":[%s]}", name, buf_text(list));
	buf_free(list);
	http_reply(errand->request, 200, "application/json", body.data, body.length);
	errand_free(errand);
}
