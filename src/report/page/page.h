/* The report: one HTML file that needs nothing else. docs/report.md describes it. */
#pragma once

#include "base/buffer.h"
#include "report/scope.h"

struct page {
	struct buffer html;
	size_t runs_left_out; /* Those that have figures but no details. */
};

/* The caller frees the HTML, even after an error. */
int page_make(struct page *page, const struct scope *scope, struct error *err);
