/* Aligned tables and wrapped prose on stdout. All text is made safe for a terminal here. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

/* From TONE_DIM on, each is more urgent than the last. */
enum tone { TONE_PLAIN, TONE_BOLD, TONE_DIM, TONE_GOOD, TONE_WARN, TONE_BAD };
enum align { ALIGN_LEFT, ALIGN_RIGHT };

struct table_column {
	char *heading;
	enum align align;
	size_t least_width; /* If above 0, a table too wide first cuts the column to this. */
	int spare;	    /* Then columns above 0 are left out, the highest first. */
	bool hugs;	    /* One space instead of two parts it from the column before. */
	size_t width;
};

struct table_cell {
	char *text;
	enum tone tone;
};

struct table { /* All zeros is empty. Add the columns, then the cells row by row. */
	ARRAY(struct table_column) columns;
	ARRAY(struct table_cell) cells;
	int indent;
};

/* The address holds until the next column is added. */
struct table_column *table_column(struct table *table, const char *heading, enum align align);
void table_cell(struct table *table, enum tone tone, const char *format, ...) PRINTF_LIKE(3);
size_t table_width(struct table *table); /* With nothing left out or cut. */
/* A spare column that holds only "-" or nothing, which is always left out. */
bool table_column_is_needless(const struct table *table, size_t column);
void table_print(struct table *table);
void table_free(struct table *table);
#define scoped_table __attribute__((cleanup(table_free)))

/* One paragraph, wrapped with a hanging indent. `lead`, which may be NULL, takes the tone. */
void print_paragraph(enum tone tone, const char *lead, const char *format, ...) PRINTF_LIKE(3);
void print_heading(const char *format, ...) PRINTF_LIKE(1); /* After an empty line. */
/* Indented and not wrapped: the first `most` lines, or the last -`most`. */
void print_lines(const char *text, int most);
