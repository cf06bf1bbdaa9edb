/* A limit on a figure, or on any other numeric column of `results`. */
#pragma once

#include "base/error.h"
#include "record/fields.h"
#include "record/figures.h"

struct budget {
	struct figure figure;
	enum figure_id id;
	const struct field *column; /* In place of `id`, for one that is no figure: exit_code. */
	double limit;
};

/* COLUMN=MAX, where a time may be written 250ms and a size 1.5GB. */
int budget_parse(const char *text, struct budget *budget, struct error *err);
double budget_value(const struct budget *budget, const struct result *result); /* Or NAN. */
