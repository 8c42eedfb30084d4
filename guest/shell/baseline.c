#include "guest/shell/baseline.h"

#include "guest/shell/dump.h"
#include "guest/shell/script.h"

static json_t *last_inputs;
static json_t *last_baseline;

json_t *baseline_inputs(json_t *request)
{
	json_t *env = json_object_get(request, "env");
	/* The file that it names may do anything. */
	if (json_object_get(env, "BASH_ENV") != NULL || getenv("BASH_ENV") != NULL)
		return NULL;
	return json_pack("[O, O?, O?, O?, b]", json_object_get(request, "state"), env,
			 json_object_get(request, "cwd"), json_object_get(request, "tty"),
			 script_wraps_trap(request));
}

json_t *baseline_recall(const json_t *inputs)
{
	return json_equal(inputs, last_inputs) ? json_incref(last_baseline) : NULL;
}

void baseline_remember(json_t *inputs, json_t *baseline)
{
	/* Only bash prints a umask. After sh, bash may yet be installed. */
	if (inputs == NULL || json_object_get(baseline, STATE_UMASK) == NULL)
		return;
	json_decref(last_inputs);
	json_decref(last_baseline);
	last_inputs = json_incref(inputs);
	last_baseline = json_incref(baseline);
}
