/* The report: one HTML file that needs nothing else. docs/report.md describes it. */
#pragma once

#include "base/buffer.h"
#include "base/strlist.h"
#include "db/db.h"

struct page {
	struct buffer html;
	size_t runs;
	size_t runs_left_out; /* Those of them that have figures but no details. */
};

/* Without selectors it covers the last batch. The caller frees the HTML, even after an error. */
int page_make(struct page *page, struct db *db, const struct strlist *selectors, struct error *err);
