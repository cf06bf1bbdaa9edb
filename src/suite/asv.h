/* An airspeed velocity suite, described as a netbench suite by cases/python/netbench_asv. */
#pragma once

#include "suite/suite.h"

/* Whether the file is an asv configuration, by its keys. */
bool asv_is_configuration(const char *path);
/* As suite_read. It imports the benchmarks, in the Python that {python} names. */
struct suite *asv_read(struct suite_list *suites, const char *path, struct error *err);
