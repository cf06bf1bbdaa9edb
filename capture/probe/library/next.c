/* Finds the functions that our wrappers stand in for. */
#include <dlfcn.h>
#include <string.h>

#include "capture/probe/library/probe.h"

/* The linker's bounds of the section into which WRAPPER puts them. */
extern struct next_function __start_next_functions[] __attribute__((visibility("hidden")));
extern struct next_function __stop_next_functions[] __attribute__((visibility("hidden")));

static _Atomic bool found_all;

void *next_find(struct next_function *function)
{
	/* A function that glibc keeps only for old programs is not found without its version. */
	static const char *const old_versions[] = { "GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17" };
	if (found_all)
		return function->address;
	int saved = errno;
	void *address = dlsym(RTLD_NEXT, function->name);
	/* Before glibc 2.36, RTLD_NEXT gives the oldest version, and that of posix_spawn differs.
	 */
	if (strstr(function->name, "posix_spawn") &&
	    address == dlvsym(RTLD_NEXT, function->name, old_versions[0]))
		address = dlvsym(RTLD_NEXT, function->name, "GLIBC_2.15");
	for (size_t i = 0; i < 3 && !address && strstr(function->name, "xstat"); i++)
		address = dlvsym(RTLD_NEXT, function->name, old_versions[i]);
	errno = saved;
	function->address = address;
	return address;
}

void next_find_all(void)
{
	for (struct next_function *function = __start_next_functions;
	     function < __stop_next_functions; function++)
		next_find(function);
	found_all = true;
	dlerror(); /* Or the program would find our failures there. */
}

static bool is_ours(const void *symbol)
{
	Dl_info theirs, ours;
	return dladdr(symbol, &theirs) && dladdr(&found_all, &ours) &&
	       theirs.dli_fbase == ours.dli_fbase;
}

void *next_find_near(const void *address, const char *name)
{
	Dl_info info;
	if (!address || !dladdr(address, &info) || !info.dli_fname)
		return NULL;
	void *library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (!library)
		return NULL;
	void *symbol = dlsym(library, name);
	dlclose(library);
	return is_ours(symbol) ? NULL : symbol;
}

/* RTLD_NEXT alone misses a library with local scope, as Python's are, and may find the wrong one.
 */
void *next_find_for(const char *name, const void *clue, const void *caller)
{
	int saved = errno;
	void *symbol = next_find_near(clue, name);
	if (!symbol)
		symbol = next_find_near(caller, name);
	if (!symbol)
		symbol = dlsym(RTLD_NEXT, name);
	errno = saved;
	return symbol;
}
