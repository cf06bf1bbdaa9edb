#include "origin/faults.h"

#include <strings.h>

#include "base/random.h"
#include "base/text.h"
#include "base/units.h"

#define FIRST_HABIT FAULT_REDIRECT
#define MOST_REMEMBERED 1000000 /* Different requests; about 60 MB. */
#define ROUNDING 1e-9

static int find_fault(const char *name, struct error *err)
{
	struct suggestion near = { .word = name };
	scoped_buffer struct buffer choices = { 0 };
	for (int fault = 0; fault < FAULT_COUNT; fault++) {
		if (text_equal(name, fault_names[fault]))
			return fault;
		suggestion_offer(&near, fault_names[fault]);
		buffer_printf(&choices, "%s%s", fault ? ", " : "choose from ", fault_names[fault]);
	}
	return error_input(err, "there is no fault '%s'; %s", name,
			   suggestion_hint(&near, "", buffer_text(&choices)).text);
}

static double sum_shares(const struct faults *faults, int count)
{
	double sum = 0;
	for (int fault = 0; fault < count; fault++)
		sum += faults->shares[fault];
	return sum;
}

int faults_add(struct faults *faults, const char *name_and_share, struct error *err)
{
	const char *equals = strchrnul(name_and_share, '=');
	scoped_free char *name = xstrndup(name_and_share, (size_t)(equals - name_and_share));
	int fault = find_fault(name, err);
	if (fault < 0)
		return -1;
	double *share = &faults->shares[fault];
	if (!*equals || !parse_number(equals + 1, share) || *share < 0 || *share > 1)
		return error_input(err, "--fault takes a fraction from 0 to 1, as %s=0.1, not '%s'",
				   name, name_and_share);
	if (sum_shares(faults, FIRST_HABIT) > 1 + ROUNDING)
		return error_input(
			err,
			"the fractions of error_503, error_429, reset, stall and truncate add up to more than 1; lower one");
	return 0;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
	return text ? hash_bytes(text, strlen(text), seed) : seed;
}

/* The parts of a presigned URL that differ from one run to the next. */
static bool is_signature(const char *parameter)
{
	return !strncasecmp(parameter, "X-Amz-", 6) || text_equal(parameter, "Signature") ||
	       text_equal(parameter, "Expires");
}

static uint64_t identify(const struct request *request, uint64_t seed)
{
	uint64_t hash = hash_text(request->path, hash_text(request->method, seed));
	array_each(parameter, &request->parameters)
		if (!is_signature(parameter->name))
			hash = hash_text(parameter->value, hash_text(parameter->name, hash));
	return hash_text(request_header(request, "Range"), hash);
}

static uint64_t count_attempt(struct map *attempts, uint64_t identity)
{
	if (attempts->count >= MOST_REMEMBERED)
		map_free(attempts);
	struct map_entry *entry = map_put(attempts, &identity, sizeof identity);
	entry->value = (void *)((uintptr_t)entry->value + 1);
	return (uintptr_t)entry->value;
}

struct fate faults_draw(struct faults *faults, const struct request *request)
{
	struct fate fate = { 0 };
	if (!faults->jitter_ns && sum_shares(faults, FAULT_COUNT) == 0)
		return fate;
	uint64_t identity = identify(request, random_mix((uint64_t)faults->seed));
	uint64_t state = random_mix(identity + count_attempt(&faults->attempts, identity));
	fate.jitter_ns = (int64_t)(random_unit(&state) * (double)faults->jitter_ns);

	double draw = random_unit(&state);
	for (int fault = 0; fault < FIRST_HABIT; fault++) {
		draw -= faults->shares[fault];
		fate.has[fault] = draw < 0;
		if (fate.has[fault])
			return fate;
	}
	for (int fault = FIRST_HABIT; fault < FAULT_COUNT; fault++)
		fate.has[fault] = random_unit(&state) < faults->shares[fault];
	if (request_parameter(request, REDIRECTED_PARAMETER))
		fate.has[FAULT_REDIRECT] = false;
	if (fate.has[FAULT_REDIRECT] || !request_header(request, "Range"))
		fate.has[FAULT_IGNORE_RANGE] = false;
	return fate;
}

void faults_free(struct faults *faults)
{
	map_free(&faults->attempts);
}
