#include "origin/escape.h"

#include <stdint.h>
#include <string.h>

void escape_markup(struct buffer *out, const char *text)
{
	for (; *text; text++)
		if ((uint8_t)*text < ' ' || strchr("<>&\"", *text))
			buffer_printf(out, "&#%d;", *text);
		else
			buffer_add_char(out, *text);
}
