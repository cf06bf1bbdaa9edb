#include "insight/rules/rule.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/redact.h"
#include "base/url.h"
#include "record/batch.h"

#define NAME_COLUMNS 40
#define FEWEST_BLOCKS 32	      /* As fsspec keeps by default. */
#define LARGEST_CACHE_BYTES (1 << 30) /* No advice asks for more memory. */
#define SMALLEST_CHUNK_CACHE_BYTES (64 << 20)
#define COMPRESSION_RATIO 8 /* A chunk cache holds decoded chunks, whose size is not seen. */
#define MOST_SAMPLED 10000
#define LEAST_TOLD_S 0.001
#define LEAST_LOST_S 0.02
#define LEAST_LOST_SHARE 0.1 /* Of the measured time. */

void claim_cite(struct claim *claim, const struct access *access)
{
	*array_push(&claim->cited) = access;
}

static size_t tally(struct map *counts, const void *key, size_t key_bytes, size_t weight)
{
	struct map_entry *entry = map_put(counts, key, key_bytes);
	entry->value = (void *)((size_t)entry->value + weight);
	return (size_t)entry->value;
}

/* Bytes or microseconds, and at least 1, so that accesses with neither are still counted. */
static size_t weight_of(const struct claim *claim, const struct access *access)
{
	return 1 + (size_t)(claim->bytes_wasted > 0 ? access->bytes
						    : llround(fmax(access->share_s, 0) * 1e6));
}

const char *claim_site(const struct claim *claim)
{
	if (claim->site)
		return claim->site;
	scoped_map struct map weights = { 0 };
	const char *heaviest = NULL;
	size_t all = 0, most = 0;
	array_each(each, &claim->cited) {
		const char *site = (*each)->site;
		if (!site)
			continue;
		size_t weight = weight_of(claim, *each);
		size_t sum = tally(&weights, site, strlen(site), weight);
		all += weight;
		heaviest = sum > most ? site : heaviest;
		most = MAX(most, sum);
	}
	return most > all / 2 ? heaviest : NULL;
}

const struct access *claim_example(const struct claim *claim)
{
	scoped_map struct map counts = { 0 };
	const struct access *commonest = NULL;
	size_t most = 0;
	for (size_t i = 0; i < claim->cited.count; i += 1 + claim->cited.count / MOST_SAMPLED) {
		const struct access *access = claim->cited.items[i];
		size_t count = tally(&counts, &access->object, sizeof access->object, 1);
		commonest = count > most ? access : commonest;
		most = MAX(most, count);
	}
	return commonest;
}

void claim_cost(struct claim *claim, double lost_s)
{
	claim->seconds_lost = lost_s;
	if (lost_s >= LEAST_TOLD_S)
		buffer_printf(&claim->message, ", which cost about %s",
			      format_seconds(lost_s).text);
	buffer_add_text(&claim->message, ". ");
}

void advise_blocks(const struct evidence *evidence, const struct block_plan *plan,
		   const struct access *example, struct claim *claim)
{
	int64_t kept =
		MIN(MAX(plan->blocks, FEWEST_BLOCKS), LARGEST_CACHE_BYTES / plan->block_bytes);
	remedy_add(&claim->message, evidence, NEED_BLOCK_CACHE, example->name,
		   (struct remedy_values){ plan->block_bytes, kept });
}

int64_t chunk_cache_bytes(int64_t stored_bytes)
{
	int64_t bytes = SMALLEST_CHUNK_CACHE_BYTES;
	while (bytes < LARGEST_CACHE_BYTES && bytes / COMPRESSION_RATIO < stored_bytes)
		bytes *= 2;
	return bytes;
}

bool reads_ahead(const struct evidence *evidence, int64_t object)
{
	array_each(access, &evidence->requests)
		if (access->object == object && access->request->range && access->offset == 0)
			return access->bytes >= READ_AHEAD_BYTES;
	return false;
}

/* Without TLS, the origin's delay for a connection hides in its first request's wait. */
double connection_setup_s(const struct evidence *evidence, const struct connection *connection)
{
	return fmax(connection->connect_s, 0) +
	       fmax(connection->tls ? connection->handshake_s : evidence->connect_delay_s, 0);
}

bool result_is_replay(const struct result *result)
{
	return text_equal(result->batch_kind, BATCH_REPLAY);
}

bool is_common(const struct evidence *evidence, int64_t count, int64_t least, double share)
{
	return count >= least && (double)count >= share * (double)evidence->requests.count;
}

bool is_notable_loss(const struct evidence *evidence, double lost_s)
{
	return lost_s >= LEAST_LOST_S && lost_s >= LEAST_LOST_SHARE * evidence->wall_s;
}

struct amount format_requests(const struct evidence *evidence)
{
	return format_count((int64_t)evidence->requests.count);
}

static struct hint shortened(const char *name)
{
	struct hint hint;
	scoped_free char *text = text_shorten(name, NAME_COLUMNS);
	snprintf(hint.text, sizeof hint.text, "%s", text);
	return hint;
}

/* A file's own name will do, but a chunk's says nothing without the folder of its array. */
struct hint short_path(const char *path)
{
	const char *start = path + strlen(path);
	while (start > path && strchr("0123456789./", start[-1]))
		start--;
	if (start - path >= 2 && text_starts_with(start - 2, "/c/"))
		start -= 2;
	while (start > path && start[-1] != '/')
		start--;
	return shortened(start);
}

/* A query is mostly a signature, and is left out where something in it is secret. */
struct hint short_name(const struct access *access)
{
	if (access->source == SOURCE_FILE)
		return short_path(access->name);
	if (!access->name)
		return shortened("a request");
	const char *path = *url_path(access->name) ? url_path(access->name) : access->name;
	scoped_free char *name =
		xstrndup(path, strstr(path, REDACTED) ? strcspn(path, "?") : strlen(path));
	return shortened(name);
}
