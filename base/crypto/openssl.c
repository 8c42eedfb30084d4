#include "base/crypto/openssl.h"

#ifdef WITH_SERVER
#include <dlfcn.h>
#include <err.h>

/* It brings libcrypto with it. */
#define LIBRARY "libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)
/* As when the loader misses a library. */
#define EXIT_NOT_LOADED 127

void *openssl_function(const char *name, void *_Atomic *known)
{
	if (*known != NULL)
		return *known;
	void *library = dlopen(LIBRARY, RTLD_LAZY);
	void *function = library != NULL ? dlsym(library, name) : NULL;
	if (function == NULL)
		errx(EXIT_NOT_LOADED, "%s; install OpenSSL's libraries", dlerror());
	*known = function;
	return function;
}
#endif
