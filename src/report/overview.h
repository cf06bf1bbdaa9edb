/* Many runs at a glance: a row for each case and combination, then what needs attention. */
#pragma once

#include "db/select.h"
#include "report/labels.h"

/* The table and its notes. With a `pivot` parameter, its values are laid across the columns. */
int overview_print(struct db *db, const struct selection *selection, const char *pivot,
		   struct error *err);

/* Parts of it that have files of their own. */
int overview_print_pivot(const struct labels *labels, const char *param, struct error *err);
int overview_print_notes(struct db *db, const struct labels *labels, struct error *err);
