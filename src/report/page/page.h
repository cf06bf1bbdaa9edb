/*
 * The report: one HTML file that needs nothing else. docs/report.md describes it.
 *
 * The C files write JSON into page.html: an outline of every run (outline.c), and a block of
 * details for each run that there is room for (details.c). Medians, ranks and verdicts come from
 * the code behind the terminal's tables, so the two agree. The script only draws: data.js links the
 * JSON up, and main.js shows the view that the address names.
 */
#pragma once

#include "base/buffer.h"
#include "report/scope.h"

struct page {
	struct buffer html;
	size_t runs_left_out; /* Those that have figures but no details. */
};

/* The caller frees the HTML, even after an error. */
int page_make(struct page *page, const struct scope *scope, struct error *err);
