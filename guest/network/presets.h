/* Points programs at the proxy: by the usual variables, and by files for those that ignore them. */
#pragma once

/* Changes the guest's environment, which processes inherit. */
void presets_init(int proxy_port);
/* Writes the files again if the workload has removed them. */
void presets_restore(void);
