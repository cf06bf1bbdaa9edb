#include "insight/evidence.h"

#include "base/json.h"
#include "base/redact.h"
#include "base/units.h"
#include "insight/statistics.h"

#define LEAST_WAIT_QUANTILE 0.05

static bool has_failed(const struct request *request)
{
	int64_t status = request->http_status;
	return request->exact && (!request->complete || status == 403 || status == 408 ||
				  status == 429 || status >= 500);
}

/* A signature is made afresh for each attempt, and so may be the query of a redirect's target. */
static size_t naming_bytes(const char *url, bool redirected)
{
	const char *query = strchrnul(url, '?');
	bool changes =
		*query && (redirected || strstr(query, REDACTED)) && !strstr(query, "prefix=");
	return changes ? (size_t)(query - url) : strlen(url);
}

static struct call make_call(const struct request *request, bool redirected)
{
	double end_s = fmax(request->end_s, request->start_s);
	size_t url_bytes = request->url ? naming_bytes(request->url, redirected) : 0;
	return (struct call){
		.request = request,
		.url_bytes = url_bytes,
		.object = hash_bytes(request->url, url_bytes, 0),
		.start_s = request->start_s,
		.end_s = end_s,
		.wait_s = fmin(request->response_start_s, end_s) - request->start_s,
		.retry_s = NAN,
		.bytes = request->body_bytes > 0 ? request->body_bytes : 0,
		.failed = has_failed(request),
	};
}

/* `unmended` leads from what was asked for to the index, plus 1, of the call that last failed. */
static void link_attempt(struct evidence *evidence, struct map *unmended, const struct call *call,
			 bool measured)
{
	uint64_t key[] = { (uintptr_t)call->request->method, call->object,
			   (uintptr_t)call->request->range };
	size_t earlier = (size_t)map_get(unmended, key, sizeof key);
	if (earlier && evidence->calls.items[earlier - 1].end_s <= call->start_s) {
		evidence->calls.items[earlier - 1].retry_s = call->start_s;
		map_remove(unmended, key, sizeof key);
	}
	if (call->failed && measured)
		map_put(unmended, key, sizeof key)->value = (void *)(evidence->calls.count + 1);
}

static void collect_calls(struct evidence *evidence)
{
	const struct result *result = evidence->result;
	scoped_map struct map unmended = { 0 };
	bool redirected = false;
	array_each(request, &result->ledger.requests)
		redirected |= request_is_redirect(request);
	array_each(request, &result->ledger.requests) {
		if (!isfinite(request->start_s))
			continue;
		bool measured = !result->measure ||
				(evidence->phase != UNKNOWN && request->phase == evidence->phase);
		struct call call = make_call(request, redirected);
		link_attempt(evidence, &unmended, &call, measured);
		if (measured) {
			*array_push(&evidence->calls) = call;
			evidence->bytes += call.bytes;
		}
	}
}

struct landing {
	double time_s;
	struct call *call;
};

struct sweep {
	double now_s;
	double each_s; /* The share of a request that had been in flight from the start. */
	int64_t flying, bytes;
};

static int earliest_first(const void *a, const void *b)
{
	const struct landing *left = a, *right = b;
	return (left->time_s > right->time_s) - (left->time_s < right->time_s);
}

static void advance(struct evidence *evidence, struct sweep *sweep, double time_s)
{
	if (sweep->flying > 0) {
		evidence->in_flight_s += time_s - sweep->now_s;
		sweep->each_s += (time_s - sweep->now_s) / (double)sweep->flying;
	}
	sweep->now_s = time_s;
}

static void land(struct evidence *evidence, struct sweep *sweep, struct call *call)
{
	advance(evidence, sweep, call->end_s);
	call->share_s += sweep->each_s;
	sweep->flying--;
	sweep->bytes -= call->bytes;
}

static void share_time(struct evidence *evidence)
{
	size_t count = evidence->calls.count, landed = 0;
	scoped_free struct landing *landings = xcalloc(count + 1, sizeof *landings);
	struct call *calls = evidence->calls.items;
	struct sweep sweep = { 0 };
	for (size_t i = 0; i < count; i++) /* Even one that takes no time lands after it starts. */
		landings[i] = (struct landing){
			fmax(calls[i].end_s, nextafter(calls[i].start_s, INFINITY)), &calls[i]
		};
	qsort(landings, count, sizeof *landings, earliest_first);
	for (size_t i = 0; i < count; i++) {
		while (landed < count && landings[landed].time_s <= calls[i].start_s)
			land(evidence, &sweep, landings[landed++].call);
		advance(evidence, &sweep, calls[i].start_s);
		calls[i].share_s -= sweep.each_s;
		calls[i].alone =
			!sweep.flying && (i + 1 == count || calls[i + 1].start_s >= calls[i].end_s);
		sweep.flying++;
		sweep.bytes += calls[i].bytes;
		if (sweep.bytes > evidence->peak_bytes_in_flight)
			evidence->peak_bytes_in_flight = sweep.bytes;
	}
	while (landed < count)
		land(evidence, &sweep, landings[landed++].call);
}

static void time_calls(struct evidence *evidence)
{
	scoped_numbers struct numbers waits = { 0 };
	scoped_periods struct periods receiving = { 0 };
	double summed_s = 0;
	array_each(call, &evidence->calls) {
		summed_s += call->end_s - call->start_s;
		periods_add(&receiving, call->start_s + call->wait_s, call->end_s);
		if (call_is_answered(call))
			numbers_add(&waits, call->wait_s);
	}
	evidence->receiving_s = periods_merge(&receiving);
	evidence->concurrency = evidence->in_flight_s > 0 ? summed_s / evidence->in_flight_s : NAN;
	evidence->typical_wait_s = numbers_median(&waits);
	evidence->least_wait_s =
		waits.count ? waits.items[(size_t)(LEAST_WAIT_QUANTILE * (double)waits.count)]
			    : NAN;
}

void evidence_gather(struct evidence *evidence, const struct result *result)
{
	*evidence = (struct evidence){
		.result = result,
		.phase = result->measure ? result_find_phase(result, result->measure) : UNKNOWN,
		.wall_s = result->figures.wall_s,
		.cpu_s = result->figures.user_s + result->figures.system_s,
	};
	collect_calls(evidence);
	share_time(evidence);
	time_calls(evidence);
}

void evidence_free(struct evidence *evidence)
{
	array_free(&evidence->calls);
}

double evidence_origin(const struct evidence *evidence, const char *key)
{
	scoped_json cJSON *origin = cJSON_Parse(evidence->result->origin);
	const cJSON *setting = json_get(origin, key);
	double value;
	if (!cJSON_IsObject(origin))
		return NAN;
	if (cJSON_IsString(setting))
		return parse_number(setting->valuestring, &value) ? value : 0;
	return cJSON_IsNumber(setting) ? setting->valuedouble : cJSON_GetArraySize(setting);
}
