/* A limit on how much a figure may grow from A to B. */
#pragma once

#include "record/figures.h"

struct gate {
	enum figure_id figure;
	double share; /* 0.1 lets B have 1.1 times as much. */
};

int gate_parse(const char *text, struct gate *gate, struct error *err); /* COLUMN=PERCENT */

struct pair;

/* Adds a trouble to the pair if the gate is broken, or cannot be checked. */
void gate_check(const struct gate *gate, struct pair *pair);
