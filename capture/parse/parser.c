#include "capture/parse/parser.h"

#include "base/text.h"

const char *layer_keep(const struct layer *layer, struct slice text)
{
	struct map *strings = &layer->dissection->ledger.strings;
	bool is_ascii = true;
	for (size_t i = 0; i < text.length; i++)
		is_ascii &= (uint8_t)(text.at[i] - 1) < 0x7f;
	if (is_ascii)
		return map_put(strings, text.at, text.length)->key;
	scoped_free char *valid = text_from_bytes(text.at, text.length);
	return map_intern(strings, valid);
}
