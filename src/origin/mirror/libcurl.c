#include "origin/mirror/libcurl.h"

#include <dlfcn.h>
#include <stdbool.h>

struct libcurl libcurl;

int libcurl_load(struct error *err)
{
	void *library = dlopen("libcurl.so.4", RTLD_NOW);
	bool found = library;
#define FIND(name) found = found && (libcurl.name = dlsym(library, "curl_" #name));
	CURL_FUNCTIONS(FIND)
	return found ? 0 : error_system(err, "cannot load libcurl: %s; install it", dlerror());
}
