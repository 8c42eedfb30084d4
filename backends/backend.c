#include "backends/backend.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t progress_lock = PTHREAD_MUTEX_INITIALIZER;

const struct backend *const backends[] = {&bubblewrap_backend, &oci_backend, &docker_backend,
					  &qemu_backend,       &ssh_backend, &kubernetes_backend,
					  &plugin_backend,     NULL};

const struct backend *backend_find(const char *name)
{
	for (const struct backend *const *backend = backends; *backend != NULL; backend++)
		if (strcmp((*backend)->name, name) == 0)
			return *backend;
	return NULL;
}

void box_report(const struct box *box, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	pthread_mutex_lock(&progress_lock);
	vsnprintf(((struct box *)box)->progress, sizeof box->progress, format, arguments);
	pthread_mutex_unlock(&progress_lock);
	va_end(arguments);
}

json_t *box_progress(const struct box *box)
{
	pthread_mutex_lock(&progress_lock);
	size_t length = strlen(box->progress);
	json_t *text = length > 0 ? json_from_bytes(box->progress, length) : NULL;
	pthread_mutex_unlock(&progress_lock);
	return text;
}
