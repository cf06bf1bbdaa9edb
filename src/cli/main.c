#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/install.h"

int main(int argc, char **argv)
{
	struct error err;
	scoped_free char *name = xasprintf("netbench-%s", argc > 1 ? argv[1] : "");
	scoped_free char *path = install_helper_path(name);
	execv(path, argv + 1);
	error_format(&err, EXIT_BAD_INPUT, "cannot start %s: %m", path);
	return error_print(&err);
}
