/* GitHub's Markdown on stdout, in which users' text stays text. */
#pragma once

#include "base/strlist.h"
#include "report/table.h"

char *markdown_escape(const char *text); /* Fit for a table's cell. The caller frees it. */

/* An item of a list, with its `lead` in bold; or without one, a plain line. */
void markdown_remark(enum tone tone, const char *lead, const char *text);
void markdown_table(struct table *table);
void markdown_lines(const struct strlist *lines); /* Under a remark, as they are. */
