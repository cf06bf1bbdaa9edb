/* Times the diagnosis of a made-up run, for bench/diagnose: prints the seconds and the rules. */
#include <stdio.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "insight/diagnose.h"

#define RANGE_BYTES 4096

static const struct shape {
	const char *name, *query;
	uint64_t objects; /* Read in random ranges; 0 for a whole object to each request. */
	double concurrency;
	bool troubled; /* Errors, redirects, HEADs, and a new connection for each request. */
} shapes[] = {
	{ "chunks", "", 0, 64 },
	{ "ranges", "", 4, 1 },
	{ "troubled", "?sig=REDACTED", 0, 64, true },
};

static const char *keep(struct ledger *ledger, char *text)
{
	const char *kept = map_intern(&ledger->strings, text);
	free(text);
	return kept;
}

static void add_trouble(struct ledger *ledger, struct request *request, uint64_t *seed)
{
	static const int statuses[] = { 200, 200, 200, 307, 404, 503 };
	struct connection *connection = ledger_add_connection(ledger);
	connection->start_s = request->start_s;
	request->connection = (int64_t)ledger->connections.count;
	request->http_status = statuses[random_below(seed, ARRAY_LENGTH(statuses))];
	request->method = random_below(seed, 4) ? "GET" : "HEAD";
}

static void add_request(struct ledger *ledger, const struct shape *shape, uint64_t count,
			uint64_t *seed)
{
	size_t index = ledger->requests.count;
	size_t object = shape->objects	  ? random_below(seed, shape->objects)
			: shape->troubled ? random_below(seed, count)
					  : index;
	struct request *request = ledger_add_request(ledger);
	request->method = "GET";
	request->url = keep(ledger, xasprintf("https://host/array/c/%zu%s", object, shape->query));
	request->object = (int64_t)object + 1;
	request->http_status = shape->objects ? 206 : 200;
	request->body_bytes = RANGE_BYTES;
	request->start_s = (double)index * 0.03 / shape->concurrency;
	request->response_start_s = request->start_s + 0.02 + 0.005 * random_unit(seed);
	request->end_s = request->response_start_s + 0.004 * random_unit(seed);
	request->complete = request->exact = true;
	if (shape->objects) {
		size_t start = random_below(seed, count / shape->objects + 1) * RANGE_BYTES;
		request->range =
			keep(ledger, xasprintf("bytes=%zu-%zu", start, start + RANGE_BYTES - 1));
		request->range_start = (int64_t)start;
		request->range_end = request->range_start + RANGE_BYTES - 1;
	}
	if (shape->troubled)
		add_trouble(ledger, request, seed);
}

static void time_shape(const struct shape *shape, uint64_t count)
{
	scoped_result struct result result = { 0 };
	uint64_t seed = 1;
	result_init(&result);
	result.measured = true;
	result.attribution = "process";
	result.exit_code = 0;
	result.figures.wall_s = (double)count * 0.03 / shape->concurrency;
	while (result.ledger.requests.count < count)
		add_request(&result.ledger, shape, count, &seed);
	int64_t start_ns = clock_now_ns();
	diagnose_result(&result);
	printf("%.3f", seconds_from_ns(clock_now_ns() - start_ns));
	array_each(finding, &result.findings)
		printf(" %s", finding->rule);
	putchar('\n');
}

int main(int argc, char **argv)
{
	int64_t count;
	for (size_t i = 0; argc == 3 && i < ARRAY_LENGTH(shapes); i++)
		if (text_equal(argv[1], shapes[i].name) && parse_integer(argv[2], &count) &&
		    count > 0) {
			time_shape(&shapes[i], (uint64_t)count);
			return EXIT_OK;
		}
	fputs("Usage: diagnose-timer chunks|ranges|troubled REQUESTS\n", stderr);
	return EXIT_BAD_INPUT;
}
