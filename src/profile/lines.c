#include "profile/lines.h"

#include <string.h>
#include <sys/param.h>

#include "profile/growth.h"
#include "record/profile_rows.h"

#define NOTABLE_GROWTH_BYTES 2000000

void lines_note(struct lines *lines, const struct observed *observed, struct look look,
		double measured_s)
{
	history_add(&lines->history, observed, look);
	if (measured_s <= 0)
		return;
	tally_add(&lines->looks, look.start_s, 1);
	tally_add(&lines->wall_s, look.start_s, measured_s);
	int64_t number = (int64_t)lines->looks.total;
	array_each(process, &observed->processes)
		array_each(thread, &(*process)->threads) {
			struct site *site = thread->place.site;
			if (!site || site->last_look == number ||
			    observed_is_idle(*process, thread))
				continue;
			site->last_look = number;
			tally_add(&site->wall_s, look.start_s, measured_s);
		}
}

static const char *keep_name(struct profile_report *report, const struct site *site)
{
	return site ? map_intern(&report->strings, site->name) : NULL;
}

static bool is_measured(const struct profiled_run *run, int64_t phase)
{
	return run->measured_phase == UNKNOWN || phase == run->measured_phase;
}

static void place_ledger(const struct history *history, const struct profiled_run *run,
			 struct profile_report *report)
{
	const struct ledger *ledger = run->ledger;
	scoped_free struct site **sites =
		xcalloc(MAX(ledger->requests.count, ledger->file_accesses.count) + 1,
			sizeof(struct site *));
	history_place_requests(history, ledger, sites);
	array_each(request, &ledger->requests) {
		struct site *site = sites[request - ledger->requests.items];
		*array_push(&report->request_sites) = keep_name(report, site);
		if (site && is_measured(run, request->phase)) {
			site->requests++;
			site->bytes += MAX(request->body_bytes, 0) + MAX(request->body_bytes_up, 0);
		}
	}
	history_place_file_accesses(history, ledger, sites);
	array_each(access, &ledger->file_accesses) {
		struct site *site = sites[access - ledger->file_accesses.items];
		*array_push(&report->file_access_sites) = keep_name(report, site);
		if (site && is_measured(run, access->phase))
			site->bytes += MAX(access->bytes, 0);
	}
}

void lines_report(const struct lines *lines, const struct sites *sites,
		  const struct profiled_run *run, struct profile_report *report)
{
	report->profile_samples = llround(tally_since(&lines->looks, run->startup_s));
	place_ledger(&lines->history, run, report);
	/* The look that follows the start of a phase stands for some time before it, too. */
	double scale = lines->wall_s.total > run->figures.wall_s
			       ? run->figures.wall_s / lines->wall_s.total
			       : 1;
	for (struct map_entry *entry = NULL; (entry = map_next(&sites->by_name, entry));) {
		const struct site *site = entry->value;
		if (site->wall_s.total > 0 || site->requests || site->bytes)
			*array_push(&report->rows) = (struct profile_row){
				.kind = PROFILE_LINE,
				.name = keep_name(report, site),
				.seconds = site->wall_s.total * scale,
				.requests = site->requests,
				.bytes = site->bytes,
				.startup_s = tally_before(&site->wall_s, run->startup_s) * scale,
			};
		if (growth_bytes(site) >= NOTABLE_GROWTH_BYTES)
			*array_push(&report->rows) = (struct profile_row){
				.kind = PROFILE_MEMORY,
				.name = keep_name(report, site),
				.seconds = NAN,
				.requests = UNKNOWN,
				.bytes = growth_bytes(site),
				.startup_s = NAN,
			};
	}
}

void lines_add_sources(const struct sites *sites, struct profile_report *report)
{
	array_each(row, &report->rows) {
		const struct site *site = map_get(&sites->by_name, row->name, strlen(row->name));
		scoped_free char *source = site ? site_source(site) : NULL;
		row->source = map_intern(&report->strings, source);
	}
}

void lines_free(struct lines *lines)
{
	history_free(&lines->history);
	tally_free(&lines->looks);
	tally_free(&lines->wall_s);
}
