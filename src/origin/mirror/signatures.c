#include "origin/mirror/signatures.h"

#include <string.h>

#include "base/known_secrets.h"

#define MOST_SIGNERS 100000
#define LONGEST_CHAIN 10

struct signer {
	struct query query;
	char *fresh_url; /* Or NULL. */
};

static struct signer *find_signer(const struct map *signers, const char *url)
{
	return map_get(signers, key_of_url(url).text, KEY_DIGITS);
}

void signatures_note_redirect(struct map *signers, const struct question *question,
			      const char *location)
{
	if (!strstr(location, REDACTED))
		return;
	if (signers->count >= MOST_SIGNERS)
		signatures_forget(signers);
	struct map_entry *entry = map_put(signers, key_of_url(location).text, KEY_DIGITS);
	struct signer *signer = entry->value = entry->value ?: xcalloc(1, sizeof *signer);
	query_free(&signer->query);
	question_to_query(question, &signer->query);
}

bool signatures_note_fresh(struct map *signers, const char *url)
{
	struct signer *signer = find_signer(signers, url);
	if (!signer)
		return false;
	free(signer->fresh_url);
	signer->fresh_url = xstrdup(url);
	return true;
}

void signatures_expire(struct map *signers, const char *url)
{
	struct signer *signer = find_signer(signers, url);
	if (signer)
		free(take(signer->fresh_url));
}

void signatures_forget(struct map *signers)
{
	for (struct map_entry *each = NULL; (each = map_next(signers, each));) {
		struct signer *signer = each->value;
		query_free(&signer->query);
		free(signer->fresh_url);
		free(signer);
	}
	map_free(signers);
}

enum signing signatures_apply(const struct map *signers, struct query *query)
{
	enum signing signing = SIGNING_NONE;
	for (int i = 0; i < LONGEST_CHAIN && strstr(query->url, REDACTED); i++) {
		const struct signer *signer = find_signer(signers, query->url);
		if (!signer)
			break;
		if (signer->fresh_url) {
			free(query->url);
			query->url = xstrdup(signer->fresh_url);
			return signing == SIGNING_NONE ? SIGNING_REMEMBERED : signing;
		}
		query_free(query);
		query_copy(query, &signer->query);
		signing = SIGNING_RENEWAL;
	}
	return signing;
}
