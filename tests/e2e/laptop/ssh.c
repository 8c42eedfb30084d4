#include "tests/support/cli.h"
#include "tests/support/sshd.h"

E2E(ssh, the_test_server_has_a_home_of_its_own)
{
	struct sshd *sshd = sshd_start();
	struct program *ssh = program_run("ssh", "-F", sshd->config, "box", "pwd");
	assert_text(assert_exit(ssh, 0)->out, text("%s\n", sshd->home));
	assert_number(sshd_logins(sshd), 1);
}
