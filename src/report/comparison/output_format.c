#include "report/comparison/output_format.h"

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

static const struct output_format formats[] = {
	{ "table", terminal_remark, table_print, terminal_lines },
	{ "markdown", markdown_remark, markdown_table, markdown_lines },
};

const struct output_format *output_format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		if (text_equal(name, formats[i].name))
			return &formats[i];
	return formats;
}
