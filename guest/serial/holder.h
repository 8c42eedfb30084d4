#pragma once

/* `sandbar-guest --hold [--enclose SCRATCH [--pass COUNT]] [--save DIRECTORY COMMAND... ';']
 * PROGRAM [ARGUMENT...]` runs on the host, for an engine that can only give its sandbox a serial
 * line. It runs the program with the line as its standard input and output, and offers the link on
 * the listening socket at descriptor 3. Each dies with the other.
 *
 * It starts the program only after a byte on its own standard input, so that none runs unrecorded.
 *
 * With --enclose it does so in an enclosure (enclosure.h). With --pass there is no line: the
 * program gets the first COUNT descriptors, the listening socket among them.
 *
 * With --save, descriptor 4 listens for orders to save the memory (saver.h). With --give in its
 * place, the program gets that descriptor besides the line. */
int holder_main(char **argv);
