/* Points programs at the proxy: by the usual variables, and by files for those that ignore them. */
#pragma once

/* Changes the guest's environment, which processes inherit. */
void presets_init(int proxy_port);
/* Writes the files unless they are there. The workload may have removed them. */
void presets_restore(void);
