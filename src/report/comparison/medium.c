#include "report/comparison/medium.h"

#include "base/text.h"
#include "report/markdown.h"

static void terminal_remark(enum tone tone, const char *lead, const char *text)
{
	print_paragraph(tone, lead, "%s", text);
}

static void terminal_lines(const struct strlist *lines)
{
	scoped_free char *text = strlist_join(lines, "\n");
	print_lines(text, (int)lines->count);
}

static const struct medium media[] = {
	{ "table", terminal_remark, table_print, terminal_lines },
	{ "markdown", markdown_remark, markdown_table, markdown_lines },
};

const struct medium *medium_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(media); i++)
		if (text_equal(name, media[i].name))
			return &media[i];
	return media;
}
