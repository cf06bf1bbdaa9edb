/* Which bytes of each object were read, and how often, ready for bytemap.js to draw. */
#pragma once

#include "base/buffer.h"
#include "record/access_list.h"

/* Adds `byte_map` to the open object, unless nothing was read. */
void byte_depths_emit(struct buffer *out, const struct access_list *list);
