#include "batch/replay.h"

#include <stdio.h>
#include <unistd.h>

#include "base/redact.h"
#include "base/units.h"
#include "cli/capture_choice.h"
#include "cli/command.h"
#include "cli/results.h"
#include "db/load.h"
#include "keeper/keeper.h"
#include "record/activity.h"
#include "report/table.h"

#define NOTABLE_RATIO 1.2

struct replay {
	struct replay_options options;
	const char *db, *label;
	bool json;
};

static const struct option_spec options[] = {
	{ "concurrency", "N", OPTION_POSITIVE, offsetof(struct replay, options.concurrency),
	  "send up to N requests at once" },
	{ "coalesce", NULL, OPTION_FLAG, offsetof(struct replay, options.coalesce),
	  "leave out repeated requests, and join adjacent ranges" },
	{ "param", "NAME=VALUE", OPTION_LIST, offsetof(struct replay, options.params),
	  "supply a secret value that was stored redacted" },
	LABEL_OPTION(struct replay),
	JSON_OPTION(struct replay),
	DB_OPTION(struct replay),
	{ 0 },
};

static void print_both_times(const struct result *original, const struct result *replayed,
			     struct replay_counts counts)
{
	scoped_buffer struct buffer text = { 0 };
	double original_s = result_wall_after_startup_s(original);
	double replayed_s = result_wall_after_startup_s(replayed), ratio = original_s / replayed_s;
	if (counts.taken == 1)
		buffer_add_text(&text, "Replaying this request");
	else
		buffer_printf(&text, "Replaying these %s requests",
			      format_count((int64_t)counts.taken).text);
	if (counts.sent < counts.taken)
		buffer_printf(&text, ", joined into %s,", format_count((int64_t)counts.sent).text);
	buffer_printf(&text, " took %s. The original run took %s%s",
		      format_seconds(replayed_s).text, format_seconds(original_s).text,
		      result_startup_s(original) > 0 ? " after its start-up" : "");
	if (counts.left_out)
		buffer_printf(&text, ", but it also made %s that cannot be replayed",
			      format_count((int64_t)counts.left_out).text);
	else if (ratio >= NOTABLE_RATIO)
		buffer_printf(&text, ", %s× as long", format_number(ratio).text);
	putchar('\n');
	print_paragraph(TONE_BOLD, NULL, "%s.", text.data);
}

static int replay_and_print(const struct replay *replay, const char *word,
			    struct keeper_grant *grant, struct error *err)
{
	struct runner_options runner = { .runs_cgroup_fd = grant->runs_cgroup_fd };
	struct capture_options capture = { .no_files = true };
	scoped_result struct result original = { 0 };
	scoped_selection struct selection runs = { 0 };
	scoped_db struct db *db = db_open(replay->db, DB_READ, err);
	if (!db || db_load_named_result(db, word, WITH_LEDGER, &original, err) < 0)
		return -1;
	db_close(db);
	capture_choose(grant, original.origin != NULL, &capture);
	scoped_testbed struct testbed testbed = { 0 };
	if (!(db = db_open(replay->db, DB_WRITE, err)) ||
	    testbed_open(&testbed, &runner, &capture, err) < 0)
		return -1;

	scoped_session struct session session = { db, &testbed };
	scoped_result struct result replayed;
	struct replay_counts counts;
	result_init(&replayed);
	if (replay_run(&session, &original, &replay->options, &replayed, &counts, err) < 0) {
		results_print_unstored(&session);
		return -1;
	}
	if (db_select_batch(db, session.batch.batch_id, &runs, err) < 0 ||
	    results_print(db, &runs, replay->json, err) < 0)
		return -1;
	if (replayed.status == STATUS_OK && !replay->json)
		print_both_times(&original, &replayed, counts);
	results_print_stored(db, &runs, replayed.status == STATUS_OK);
	return runner_was_interrupted()	      ? EXIT_INTERRUPTED
	       : replayed.status == STATUS_OK ? EXIT_OK
					      : EXIT_TROUBLE;
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct replay replay = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	struct keeper_request request = { .packets = PACKETS_IF_ALLOWED, .interface = "any" };
	struct keeper_grant grant;
	int status = -1;
	if (options_parse(usage, argv, &replay, &arguments, err) == 0 &&
	    selector_check_label(replay.label, err) == 0 &&
	    keeper_start(&request, &grant, err) == 0) {
		redact_remember_environment(environ);
		replay.options.label = replay.label;
		status = replay_and_print(&replay, arguments.words.items[0], &grant, err);
		keeper_release(&grant);
	}
	strlist_free(&replay.options.params);
	return status;
}

const struct command command_replay = {
	{ "replay", "[OPTION]... RUN_ID",
	  "Send a run's requests again at full speed, to see how fast it could be", options,
	  .example = "netbench replay 1\nnetbench replay 1 --coalesce --concurrency 8",
	  .least_words = 1, .most_words = 1 },
	run,
	.starts_keeper = true,
};
