#include "insight/comparison/digest.h"

#include "base/redact.h"
#include "base/text.h"
#include "insight/evidence.h"

/* Without the embedded origin's address, which is new on every run. */
static uint64_t identity_of(const struct result *result, const struct access *access)
{
	const char *origin = result->origin_url, *url = text_or_empty(access->name);
	const char *parts[] = { access->request->method, access->request->range };
	url += origin && text_starts_with(url, origin) ? strlen(origin) : 0;
	/* Objects are numbered within a run, and a signed URL's query is new on every run too. */
	uint64_t hash = hash_bytes(url, strstr(url, REDACTED) ? strcspn(url, "?") : strlen(url), 0);
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		hash = hash_bytes(parts[i], parts[i] ? strlen(parts[i]) : 0, hash);
	return hash;
}

int digest_load(struct digest *digest, struct db *db, const struct result *result,
		struct error *err)
{
	scoped_result struct result whole = { 0 };
	scoped_evidence struct evidence evidence = { 0 };
	if (db_load_result(db, result->run_id, WITH_LEDGER, &whole, err) < 0)
		return -1;
	evidence_gather(&evidence, &whole);
	*digest = (struct digest){
		.result = result,
		.wall_s = evidence.wall_s,
		.cpu_s = evidence.cpu_s,
		.requests = evidence.requests.count,
		.bytes_read = evidence.requests.bytes_read,
		.in_flight_s = evidence.requests.in_flight_s,
		.concurrency = evidence.requests.concurrency,
		.receiving_s = evidence.receiving_s,
		.least_wait_s = evidence.least_wait_s,
		.file_s = evidence.file_accesses.in_flight_s,
		.has_every_file_access = whole.files_exact != UNKNOWN &&
					 access_count_made(&whole, SOURCE_FILE) ==
						 (int64_t)access_count(&whole, SOURCE_FILE),
	};
	array_each(access, &evidence.requests)
		if (access->request->url)
			*array_push(&digest->identities) = identity_of(&whole, access);
	return 0;
}

void digest_free(struct digest *digest)
{
	array_free(&digest->identities);
}

size_t digest_shared_requests(const struct digest *a, const struct digest *b)
{
	scoped_map struct map unmatched = { 0 };
	size_t shared = 0;
	array_each(identity, &a->identities) {
		struct map_entry *entry = map_put(&unmatched, identity, sizeof *identity);
		entry->value = (void *)((size_t)entry->value + 1);
	}
	array_each(identity, &b->identities) {
		size_t left = (size_t)map_get(&unmatched, identity, sizeof *identity);
		if (left)
			map_put(&unmatched, identity, sizeof *identity)->value = (void *)(left - 1);
		shared += left > 0;
	}
	return shared;
}
