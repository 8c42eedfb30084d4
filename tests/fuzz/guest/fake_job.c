#include "tests/fuzz/guest/fake_job.h"

#include <string.h>

ssize_t job_read(struct job *job, const uint8_t **data, struct error *err)
{
	size_t length = job->body != NULL ? strlen(job->body) : 0;
	*data = (const uint8_t *)job->body;
	job->body = NULL;
	return (ssize_t)length;
}

int job_send_head(struct job *job, json_t *head, struct error *err)
{
	job->head = head;
	return 0;
}

int job_send(struct job *job, const void *data, size_t length, struct error *err)
{
	buf_append(&job->data, data, length);
	return 0;
}

void job_gather(struct job *job)
{
}

int job_lock(struct job *job, uint64_t number, struct error *err)
{
	return 0;
}

void job_defer_cancel(void)
{
}
