/* A request to a mirror, with the URL that it was meant for. */
#pragma once

#include "mirror/key.h"
#include "origin/mirror/upstream.h"
#include "origin/request.h"

struct question {
	const struct request *request;
	char *url;
	struct mirror_key key;
};

/* `port` is the one that the client meant to connect to, or 0. False if it names no host. */
bool question_read(struct question *question, const struct request *request, bool is_tls, int port);
void question_free(struct question *question);

/* As the real server is to get it. */
void question_to_query(const struct question *question, struct query *query);
/* Where an answer is kept that holds only for this method and these ranges, codings and conditions.
 */
struct mirror_key question_variant_key(const struct question *question);
bool question_has_secret(const struct question *question);
/* So that they are hidden wherever the server repeats them. */
void question_remember_secrets(const struct question *question);
bool question_may_have_signed_range(const struct question *question);
