/* What is kept of a real server's answer, and where. No secret gets past here. */
#pragma once

#include "origin/mirror/question.h"
#include "origin/mirror/source.h"

struct recording { /* All zeros records nothing. */
	struct mirror_source *source;
	struct mirror_key key;
	char *url;
	struct head head;
	bool is_object;		  /* Its bytes are part of the object that the URL names. */
	bool is_on;		  /* No write has failed, and the answer is of a kind to keep. */
	int64_t first, next, end; /* Offsets in the entry. */
};

/* Whether the whole body must be at hand before any of it can be kept. */
bool recording_needs_whole(const struct head *answer);

/* Takes the body from `whole` if that is not NULL, and otherwise from recording_add. */
void recording_start(struct recording *recording, struct mirror_source *source,
		     const struct question *question, const struct head *answer,
		     const struct buffer *whole);
void recording_add(struct recording *recording, const struct buffer *bytes);
void recording_abandon(struct recording *recording); /* The client left before the end. */
void recording_free(struct recording *recording);

/* Drops the stored redirects from this URL, which now leads elsewhere. */
void recording_forget_redirect(struct mirror_source *source, const char *url);
