#include "schema/proto/descriptors.h"

/* local.mk makes the file, in the build directory. */
__asm__(".pushsection .rodata\n"
	".global proto_descriptors, proto_descriptors_size\n"
	".balign 4\n"
	"proto_descriptors_size: .long 1f - proto_descriptors\n"
	"proto_descriptors: .incbin \"schema/proto/descriptors.bin\"\n"
	"1:\n"
	".popsection");
