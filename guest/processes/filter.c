#include "guest/processes/filter.h"

#include "base/fd.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

int filter_install(const char *path, struct error *err)
{
	auto_buf struct buf code = {0};
	if (file_read_all(path, &code, BPF_MAXINSNS * sizeof(struct sock_filter)) < 0)
		return fail_errno(err, "cannot read %s", path);
	struct sock_fprog program = {
		.len = (unsigned short)(code.length / sizeof(struct sock_filter)),
		.filter = (struct sock_filter *)code.memory};
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0)
		return fail_errno(err, "cannot install the seccomp filter");
	return 0;
}
