#include "record/batch.h"

#include "base/text.h"
#include "record/fields.h"

void batch_init(struct batch *batch)
{
	*batch = (struct batch){ 0 };
	fields_set_unknown(batch_fields, batch);
}

void batch_free(struct batch *batch)
{
	map_free(&batch->strings);
}

const char *batch_keep(struct batch *batch, const char *text)
{
	scoped_free char *valid = text ? text_from_bytes(text, strlen(text)) : NULL;
	return map_intern(&batch->strings, valid);
}
