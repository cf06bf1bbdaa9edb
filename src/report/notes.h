/*
 * What goes under a table of cases: where the time went, trouble, doubts about the figures, and
 * findings. Every case's notes are gathered first, so that one which several share is said once.
 */
#pragma once

#include "db/select.h"
#include "report/labels.h"

enum notes_style {
	NOTES_FOR_TERMINAL,
	NOTES_IN_MARKDOWN, /* Only what needs attention, for a reader who lacks the database. */
};

int notes_print(struct db *db, const struct labels *labels, enum notes_style style,
		struct error *err);
