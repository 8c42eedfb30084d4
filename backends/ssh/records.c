#include "backends/ssh/records.h"

#include "backends/queue.h"
#include "base/link.h"

#include <unistd.h>

#define RECORD_BYTES_MAX (128 * KIB)

bool records_read(int fd, struct buf *records)
{
	uint8_t data[RECORD_BYTES_MAX];
	ssize_t got = read(fd, data, sizeof data);
	if (got > 0)
		link_append(records, LINK_SERIAL_DATA, 0, data, (size_t)got);
	return queue_may_go_on(got);
}

void records_add_beat(struct buf *records)
{
	link_append(records, LINK_SERIAL_DATA, 0, NULL, 0);
}

int records_unpack(struct buf *records, struct buf *bytes, struct error *err)
{
	struct link_frame record;
	int found;
	while ((found = link_parse(records->data, records->length, RECORD_BYTES_MAX, &record,
				   err)) > 0 &&
	       record.type == LINK_SERIAL_DATA) {
		buf_append(bytes, record.payload, record.length);
		buf_consume(records, LINK_HEADER_SIZE + record.length);
	}
	return found == 0 ? 0 : fail(err, E_UNAVAILABLE, "something else wrote into the link");
}
