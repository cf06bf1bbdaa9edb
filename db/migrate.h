/* Brings a database of an older format up to this one. */
#pragma once

#include "db/internal.h"

struct migrations { /* Script N turns format N into format N + 1. */
	const char *const *scripts;
	int64_t count;
};

extern const struct migrations format_migrations; /* Their count is this netbench's format. */

int format_refuse_newer(const struct db *db, int64_t version, int64_t newest, struct error *err);
/* Sets *version to the open file's. */
int format_read(struct db *db, int64_t *version, struct error *err);
/* All or nothing. Foreign keys are off meanwhile, so that a script may rebuild a table. */
int format_migrate(struct db *db, const struct migrations *migrations, struct error *err);
