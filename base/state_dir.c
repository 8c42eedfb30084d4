#include "base/state_dir.h"

char *state_dir_default(struct error *err)
{
	const char *chosen = getenv("SANDBAR_STATE");
	const char *state_home = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");
	if (chosen != NULL && chosen[0] != '\0')
		return mem_strdup(chosen);
	if (state_home != NULL && state_home[0] == '/')
		return mem_printf("%s/sandbar", state_home);
	if (home != NULL && home[0] == '/')
		return mem_printf("%s/.local/state/sandbar", home);
	fail(err, E_INVALID, "no state directory: set HOME, XDG_STATE_HOME or SANDBAR_STATE");
	return NULL;
}
