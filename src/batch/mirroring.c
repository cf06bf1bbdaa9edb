#include "batch/mirroring.h"

#include <unistd.h>

#include "base/steering.h"
#include "base/text.h"
#include "base/units.h"
#include "mirror/journal.h"
#include "mirror/mirror.h"

int mirroring_check(const struct case_settings *settings, struct strlist *recorded,
		    struct error *err)
{
	if (!settings->mirror || strlist_has(recorded, settings->mirror))
		return 0;
	if (!settings->offline)
		strlist_add(recorded, settings->mirror);
	if (!settings->offline && access(settings->mirror, F_OK) < 0)
		return 0;
	struct mirror mirror;
	int result = mirror_open(&mirror, settings->mirror, !settings->offline, err);
	mirror_close(&mirror);
	return result;
}

static char *journal_path(const struct workspace *workspace)
{
	return xasprintf("%s/mirror-journal", workspace->folder);
}

int mirroring_prepare(struct case_settings *settings, const struct workspace *workspace,
		      struct strlist *options, struct error *err)
{
	scoped_free char *journal = journal_path(workspace);
	if (workspace_write(journal, "", 0) < 0)
		return error_system(err, "cannot write %s: %m", journal);
	settings->run.steering_path = xasprintf("%s/steering", workspace->folder);
	strlist_add(options, "--mirror");
	if (settings->offline)
		strlist_add(options, "--offline");
	strlist_adopt(options, xasprintf("--journal=%s", journal));
	strlist_adopt(options, xasprintf("--steering=%s", settings->run.steering_path));
	return 0;
}

static void remark(struct result *result, const char *topic, const char *text)
{
	scoped_free char *name = xasprintf(REMARK_MIRROR "%s", topic);
	result_add_remark(result, map_intern(&result->strings, name), "%s", text);
}

/* Whatever the case made of it, this is the cause. The first cause given stays. */
static void spoil(struct result *result, bool *is_spoilt, const char *topic, const char *text)
{
	result->measured = false;
	if (*is_spoilt || result->status < STATUS_FAILED) {
		remark(result, topic, text);
		return;
	}
	*is_spoilt = true;
	result->status = STATUS_FAILED;
	result->reason = result_keep(result, text);
}

static void review_strays(const struct case_settings *settings, struct result *result,
			  bool *is_spoilt)
{
	scoped_steering struct steering *steering = steering_map(settings->run.steering_path);
	if (!steering || (!steering->is_watched && !isnan(result->total_s)))
		remark(result, "unwatched",
		       "this system did not let netbench watch all of the case's connections, so a connection that bypassed the mirror would not be noticed");
	if (!steering || !steering->strays)
		return;
	const struct steering_address *first = &steering->first_stray;
	char host[INET6_ADDRSTRLEN];
	steering_format_host(first, host);
	scoped_free char *text = xasprintf(
		"%s connection%s %s the mirror, the first from %.15s to %s port %d; %s",
		format_count(steering->strays).text, plural(steering->strays),
		settings->offline ? "tried to bypass" : "bypassed", steering->first_stray_program,
		host, first->port,
		text_starts_with(host, "127.") || text_equal(host, "::1")
			? "the probe cannot see that program, and proxies are not used for localhost, so give the program another name for the server"
			: "the probe cannot see that program, so tell it to use the proxy in HTTPS_PROXY");
	if (settings->offline)
		spoil(result, is_spoilt, "strays", text);
	else
		remark(result, "strays", text);
}

static void review_journal(const struct journal *journal, struct result *result, bool *is_spoilt)
{
	bool has_failed = result->status < STATUS_OK;
	for (enum journal_kind kind = 0; kind < JOURNAL_FETCHED; kind++) {
		int64_t others = journal->counts[kind] - 1;
		if (others < 0)
			continue;
		scoped_free char *text =
			others ? xasprintf("%s (and %s more like it)", journal->first[kind],
					   format_count(others).text)
			       : xstrdup(journal->first[kind]);
		if (kind <= JOURNAL_MIXED || (kind == JOURNAL_UNREACHABLE && has_failed))
			spoil(result, is_spoilt, journal_names[kind], text);
		else if (kind != JOURNAL_DISTRUSTED || has_failed)
			remark(result, journal_names[kind], text);
	}
	result->mirror_fetches = journal->counts[JOURNAL_FETCHED];
	if (result->mirror_fetches && result->measured)
		result_add_remark(
			result, REMARK_MIRROR "fetched",
			"a run had to fetch data that was not yet in the mirror, so its time depends on the real server; it is left out of medians and comparisons");
}

void mirroring_review_run(const struct case_settings *settings, const struct workspace *workspace,
			  int origin_exit_code, struct result *result)
{
	scoped_journal struct journal journal = { 0 };
	scoped_free char *path = journal_path(workspace);
	bool is_spoilt = false;
	if (!settings->run.steering_path)
		return;
	if (journal_read(&journal, path) < 0 || origin_exit_code)
		spoil(result, &is_spoilt, "ended",
		      "the mirror's server stopped before the case had finished; run the case again");
	review_strays(settings, result, &is_spoilt);
	review_journal(&journal, result, &is_spoilt);
}
