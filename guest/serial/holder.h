#pragma once

/* `sandbar-guest --hold PROGRAM [ARGUMENT...]` runs on the host, for an engine that can only give
 * its sandbox a serial line. It runs the program with the line as its standard input and output,
 * and offers the link on the listening socket at descriptor 3. Each dies with the other.
 *
 * It starts the program only after a byte on its own standard input, so that none runs unrecorded.
 */
int holder_main(char **argv);
