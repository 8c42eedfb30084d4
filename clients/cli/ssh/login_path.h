#pragma once

/* Sets PATH to what the user has at a terminal, if their shell tells it soon enough. A command over
 * SSH lacks what start-up files add, such as nvm and cargo, and a server finds its tools by PATH.
 */
void login_path_adopt(void);
