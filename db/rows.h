/* Rows of the user's SQL, or of a whole view. */
#pragma once

#include "db/select.h"

enum cell_type { CELL_NULL, CELL_NUMBER, CELL_TEXT };

struct cell {
	enum cell_type type;
	const char *text; /* A number as JSON spells it, a blob in hex; "" for NULL. */
};

/* The header comes once, first. What the calls are given is valid only while they last. */
struct row_sink {
	void (*header)(void *user, const char *const *names, size_t count);
	void (*row)(void *user, const struct cell *cells, size_t count);
	void *user;
};

/* One statement that only reads; anything else is bad input. */
int db_query(struct db *db, const char *sql, const struct row_sink *sink, struct error *err);
/* The rows of a view that belong to the selected runs, or to their batches. */
int db_view_rows(struct db *db, const char *view, const struct selection *selection,
		 const struct row_sink *sink, struct error *err);
