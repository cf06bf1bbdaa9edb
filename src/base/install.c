#include "base/install.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

char *install_self_path(void)
{
	char *path = realpath("/proc/self/exe", NULL);
	return path ? path : xstrdup(program_invocation_name);
}

/* The first of `places`, relative to this program, that holds `landmark`; else `configured`. */
static char *locate(const char *const *places, const char *landmark, const char *configured)
{
	scoped_free char *self = install_self_path();
	const char *slash = strrchr(self, '/');
	for (; slash && *places; places++) {
		scoped_free char *folder = xasprintf("%.*s/%s", (int)(slash - self), self, *places);
		scoped_free char *file = xasprintf("%s/%s", folder, landmark);
		char *found = access(file, F_OK) == 0 ? realpath(folder, NULL) : NULL;
		if (found)
			return found;
	}
	return xstrdup(configured);
}

char *install_helpers_path(void)
{
	static const char *const places[] = { ".", "../libexec/netbench", NULL };
	return locate(places, "netbench-serve", PKGLIBEXECDIR);
}

char *install_helper_path(const char *name)
{
	scoped_free char *folder = install_helpers_path();
	return xasprintf("%s/%s", folder, name);
}

char *install_cases_path(void)
{
	static const char *const places[] = { "builtin", "../share/netbench", NULL };
	return locate(places, "demo.json", PKGDATADIR);
}

const char *install_system_certificates(void)
{
	static const char *const places[] = { "/etc/ssl/certs/ca-certificates.crt",
					      "/etc/pki/tls/certs/ca-bundle.crt",
					      "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem" };
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
		if (access(places[i], R_OK) == 0)
			return places[i];
	return NULL;
}
