/*
 * A stored redirect leads to a URL without its signature. That is enough until bytes have to be
 * fetched from there. So this remembers, in memory only, which request was sent on to each such URL
 * and the latest signature that the server gave.
 */
#pragma once

#include "base/map.h"
#include "origin/mirror/question.h"

/* The question was answered with a redirect to `location`, as it is stored. */
void signatures_note_redirect(struct map *signers, const struct question *question,
			      const char *location);
/* The server has sent a redirect to this absolute URL. False if no noted one leads there. */
bool signatures_note_fresh(struct map *signers, const char *url);
void signatures_expire(struct map *signers, const char *url);
void signatures_forget(struct map *signers);

enum signing {
	SIGNING_NONE,	    /* The query is as it was. */
	SIGNING_REMEMBERED, /* It has been given a signature, which may have expired. */
	SIGNING_RENEWAL, /* It has been replaced with the one whose redirect brings a signature. */
};
enum signing signatures_apply(const struct map *signers, struct query *query);
