#include "backends/queue.h"

#include <errno.h>
#include <unistd.h>

#define PIECE_BYTES (128 * KIB)

bool queue_may_go_on(ssize_t moved)
{
	return moved > 0 || (moved < 0 && (errno == EAGAIN || errno == EINTR));
}

bool queue_fill(int fd, struct buf *queue)
{
	ssize_t got = read(fd, buf_reserve(queue, PIECE_BYTES), PIECE_BYTES);
	if (got > 0)
		queue->length += (size_t)got;
	return queue_may_go_on(got);
}

bool queue_flush(int fd, struct buf *queue)
{
	if (queue->length == 0)
		return true;
	ssize_t sent = write(fd, queue->data, queue->length);
	if (sent > 0)
		buf_consume(queue, (size_t)sent);
	return queue_may_go_on(sent);
}
