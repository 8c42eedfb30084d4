#include "backends/bubblewrap/capabilities.h"

#include "base/memory.h"

#include <linux/capability.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAMED(capability) #capability, capability

/* What a package manager needs. With CAP_SYS_PTRACE the workload could take the guest over, and
 * with CAP_SETFCAP leave a privileged file in a mount. */
const struct capability kept_capabilities[] = {
	{NAMED(CAP_CHOWN)},  {NAMED(CAP_DAC_OVERRIDE)},
	{NAMED(CAP_FOWNER)}, {NAMED(CAP_FSETID)},
	{NAMED(CAP_KILL)},   {NAMED(CAP_SETGID)},
	{NAMED(CAP_SETUID)}, {NAMED(CAP_NET_BIND_SERVICE)},
	{NULL, 0},
};

static bool is_kept(int number)
{
	const struct capability *kept = kept_capabilities;
	while (kept->name != NULL && kept->number != number)
		kept++;
	return kept->name != NULL;
}

int capabilities_bound(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
	if (syscall(SYS_capget, &header, sets) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(sets); i++)
		sets[i].inheritable = sets[i].permitted;
	if (syscall(SYS_capset, &header, sets) < 0)
		return -1;
	for (int number = 0; prctl(PR_CAPBSET_READ, number) >= 0; number++)
		if (!is_kept(number) && prctl(PR_CAPBSET_DROP, number) < 0)
			return -1;
	return 0;
}
