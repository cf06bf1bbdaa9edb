#include "record/figures.h"

#include <stdio.h>

#include "base/text.h"
#include "record/result.h"

#define ROW(id, name, unit, heading, basis, is_count, rank) \
	{ #name, heading, UNIT_##unit, BASIS_##basis, is_count, rank },
const struct figure figure_table[FIGURE_COUNT] = { FIGURE_TABLE(ROW, ROW, ROW) };

const struct figure *figure_named(const char *name)
{
	for (enum figure_id id = 0; id < FIGURE_COUNT; id++)
		if (text_equal(figure_table[id].name, name))
			return &figure_table[id];
	return NULL;
}

int figure_parse(const char *text, enum figure_id *id, struct error *err)
{
	struct suggestion near = { .word = text };
	for (*id = 0; *id < FIGURE_COUNT; ++*id) {
		const struct figure *figure = &figure_table[*id];
		if (text_equal(text, figure->name) || text_equal(text, figure->heading))
			return 0;
		suggestion_offer(&near, figure->name);
	}
	return error_input(
		err, "there is no figure '%s'; %s", text,
		suggestion_hint(&near, "", "try requests, wall_s or file_bytes_read").text);
}

static struct amount format_whole(double count)
{
	return format_count(isnan(count) ? UNKNOWN : llround(count));
}

static struct amount format_share(double share)
{
	struct amount out = { "-" };
	if (!isnan(share))
		snprintf(out.text, sizeof out.text, "%.0f%%", 100 * share);
	return out;
}

static struct amount (*const formats[])(double value) = {
	[UNIT_SECONDS] = format_seconds,
	[UNIT_SHARE] = format_share,
	[UNIT_NUMBER] = format_whole,
	[UNIT_BYTES] = format_bytes,
};

struct amount figure_format(enum figure_id id, double value)
{
	return formats[figure_table[id].unit](value);
}

static double from_count(int64_t count)
{
	return count == UNKNOWN ? NAN : (double)count;
}

static double from_real(double real)
{
	return real;
}

/* clang-format off */
#define AS_NUMBER(value) _Generic(value, int64_t: from_count, double: from_real)(value)
/* clang-format on */

/* In each of these, `result` is NULL for the figures of a phase. */
static double derive_cpu_s(const struct figures *figures, const struct result *result)
{
	(void)result;
	return figures->user_s + figures->system_s;
}

static double derive_memory_bytes(const struct figures *figures, const struct result *result)
{
	bool of_phase = !result || (result->measure && figures->measured_peak_rss_bytes != UNKNOWN);
	return from_count(of_phase ? figures->measured_peak_rss_bytes : result->peak_rss_bytes);
}

static double derive_useful_bytes(const struct figures *figures, const struct result *result)
{
	(void)figures;
	return result ? result_metric(result, "useful_bytes") : NAN;
}

static double value_of(enum figure_id id, const struct figures *figures,
		       const struct result *result)
{
#define PHASED(id, name, ...) \
	case FIGURE_##id:     \
		return AS_NUMBER(figures->name);
#define OF_RUN(id, name, ...) \
	case FIGURE_##id:     \
		return result ? AS_NUMBER(result->name) : NAN;
#define DERIVED(id, name, ...) \
	case FIGURE_##id:      \
		return derive_##name(figures, result);
	switch (id) {
		FIGURE_TABLE(PHASED, OF_RUN, DERIVED)
	default:
		return NAN;
	}
}

__attribute__((nonnull)) double result_figure(const struct result *result, enum figure_id id)
{
	return value_of(id, &result->figures, result);
}

double phase_figure(const struct figures *phase, enum figure_id id)
{
	return value_of(id, phase, NULL);
}

enum certainty result_certainty(const struct result *result, enum basis basis)
{
	if (basis == BASIS_REQUESTS && result->requests_lower_bound == 1)
		return CERTAINTY_LOWER_BOUND;
	bool doubtful = basis == BASIS_PACKETS ? result->dropped_packets > 0
			: basis == BASIS_FILES
				? result->files_exact == 0
				: basis != BASIS_KERNEL && result->requests_exact == 0;
	return doubtful ? CERTAINTY_ESTIMATE : CERTAINTY_EXACT;
}

void figures_merge(struct figures *into, const struct figures *from)
{
#define COPY_IF_KNOWN(id, name, ...)       \
	if (!isnan(AS_NUMBER(from->name))) \
		into->name = from->name;
	FIGURE_TABLE(COPY_IF_KNOWN, FIGURE_NONE, FIGURE_NONE)
}

void run_figures_init(struct run_figures *figures, size_t phase_count, struct figures initial)
{
	*figures = (struct run_figures){ initial };
	while (figures->phases.count < phase_count)
		*array_push(&figures->phases) = initial;
}

void run_figures_free(struct run_figures *figures)
{
	array_free(&figures->phases);
}
