/* Answers from what a mirror holds. */
#pragma once

#include "origin/mirror/question.h"
#include "origin/mirror/source.h"
#include "origin/range.h"
#include "origin/response.h"

enum held {
	HELD_ALL,   /* The response is started and filled. */
	HELD_START, /* It is filled as far as an earlier client read, and the rest is promised. */
	HELD_SOME,  /* It is untouched, and fetching only the gaps would save something. */
	HELD_NONE,  /* It is untouched. */
};

struct shortfall { /* All zeros if the object is unknown. Free its head. */
	struct head version;
	struct range gap; /* The first. It may span short stretches that are held. */
	int64_t lacking_bytes;
};

enum held held_answer(struct mirror_source *source, const struct question *question,
		      bool ignore_range, struct response *response, struct shortfall *shortfall);
