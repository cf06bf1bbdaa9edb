/* A limit on a numeric column of `results`. */
#pragma once

#include "base/error.h"
#include "record/fields.h"
#include "record/figures.h"

struct budget {
	const struct field *column;
	struct figure
		figure; /* For a column that is no figure, such as exit_code, a plain count. */
	double limit;
};

/* COLUMN=MAX, where a time may be written 250ms and a size 1.5GB. */
int budget_parse(const char *text, struct budget *budget, struct error *err);
