/* track and time: one command, with and without the capture. */
#include <inttypes.h>
#include <unistd.h>

#include "base/redact.h"
#include "base/text.h"
#include "batch/acceptance.h"
#include "batch/resume.h"
#include "cli/capture_choice.h"
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/origin_options.h"
#include "cli/results.h"
#include "keeper/keeper.h"

struct track {
	struct plan_options plan;
	struct origin_options origin;
	struct runner_options runner;
	struct capture_options capture;
	const char *db, *label, *interface, *source;
	double link_mbit;
	bool no_profile, resume, dry_run, json;
	const char *kind;
	bool captures; /* It is `track`, not `time`. */
	struct arguments arguments;
	struct strlist restored; /* The words that a resumed batch's conditions point into. */
	struct keeper_grant grant;
};

#define TRACK_DEFAULT ((struct track){ .plan = PLAN_OPTIONS_DEFAULT, .interface = "any" })
#define AT(field) offsetof(struct track, field)

static const struct option_spec run_options[] = {
	{ "param", "KEY=VALUE", OPTION_LIST, AT(plan.params),
	  "set a parameter; repeat it for more values" },
	{ "repeat", "N", OPTION_POSITIVE, AT(plan.repeat),
	  "run each case N times, taking turns between cases" },
	{ "warmup", "N", OPTION_COUNT, AT(plan.warmup),
	  "first make N warm-up runs, which are stored only if they fail" },
	{ "measure", "PHASE", OPTION_TEXT, AT(plan.measure),
	  "measure this phase instead of the whole run" },
	{ "timeout", "SECONDS", OPTION_SECONDS, AT(plan.timeout_s),
	  "stop a run that takes longer, and store its threads' stacks" },
	{ "memory-limit", "SIZE", OPTION_SIZE, AT(plan.memory_limit_bytes),
	  "stop a run that uses more memory, with the status oom" },
	{ "budget", "COLUMN=MAX", OPTION_LIST, AT(plan.budgets),
	  "exit 1 if a figure is over MAX, as in requests=40" },
	{ "mirror", "DIR", OPTION_TEXT, AT(origin.mirror),
	  "keep a copy of remote data in DIR, and answer requests from it" },
	{ "offline", NULL, OPTION_FLAG, AT(origin.offline),
	  "use only the mirror, and fail a run that needs anything else" },
	{ "latency-ms", "N", OPTION_LIST, AT(origin.latency_ms),
	  "simulate this round-trip time in the mirror; may be repeated" },
	{ "bandwidth-mbit", "N", OPTION_LIST, AT(origin.bandwidth_mbit),
	  "limit the mirror to N Mbit/s; may be repeated" },
	{ "name", "NAME", OPTION_TEXT, AT(plan.name), "the case name for a command after --" },
	LABEL_OPTION(struct track),
	{ "shard", "I/N", OPTION_TEXT, AT(plan.shard),
	  "split the runs into N parts, and make only part I" },
	{ "resume", NULL, OPTION_FLAG, AT(resume), "finish an interrupted batch" },
	{ "dry-run", NULL, OPTION_FLAG, AT(dry_run), "list the planned runs, and run nothing" },
	{ "show-output", NULL, OPTION_FLAG, AT(runner.show_output),
	  "show the program's output, on stderr" },
	{ "no-backtrace", NULL, OPTION_FLAG, AT(runner.no_backtrace),
	  "collect no backtraces, so that gdb, strace or LeakSanitizer can attach",
	  .is_condition = true },
	{ "stacks", NULL, OPTION_FLAG, AT(runner.sample_stacks),
	  "sample the stacks of the program's threads while it runs", .is_condition = true },
	JSON_OPTION(struct track),
	DB_OPTION(struct track),
	{ 0 },
};

static const struct option_spec capture_options[] = {
	{ "capture", "packets|probe", OPTION_CHOICE, AT(source),
	  "how to record requests (default: packets with root, else probe)", .is_condition = true },
	{ "no-files", NULL, OPTION_FLAG, AT(capture.no_files),
	  "do not record file reads and writes", .is_condition = true },
	{ "interface", "NAME", OPTION_TEXT, AT(interface),
	  "capture packets on this network interface (default: any)", .is_condition = true },
	{ "filter", "EXPR", OPTION_TEXT, AT(capture.packets.filter),
	  "capture only the packets that match this pcap expression", .is_condition = true },
	{ "keylog", "FILE", OPTION_LIST, AT(capture.packets.keylog_paths),
	  "also take TLS keys from this file", .is_condition = true },
	{ "headers-only", NULL, OPTION_FLAG, AT(capture.packets.headers_only),
	  "capture only packet headers; requests are then estimated", .is_condition = true },
	{ "save-pcap", "FILE", OPTION_TEXT, AT(capture.packets.save_pcap),
	  "also save the packets in a pcapng file" },
	{ "save-keys", NULL, OPTION_FLAG, AT(capture.packets.save_keys),
	  "include the TLS keys in the --save-pcap file" },
	{ "no-profile", NULL, OPTION_FLAG, AT(no_profile),
	  "do not profile Python lines, libraries and memory", .is_condition = true },
	LINK_OPTION(struct track),
	{ 0 },
};

static bool has_subject(const struct track *track)
{
	return track->arguments.words.count || track->arguments.command.count;
}

static bool shapes_plan(const struct plan_options *plan)
{
	return plan->name || plan->origin.count || plan->budgets.count || plan->measure ||
	       plan->shard || plan->repeat != UNKNOWN || plan->warmup != UNKNOWN ||
	       plan->memory_limit_bytes != UNKNOWN || !isnan(plan->timeout_s);
}

static int check_options(const struct track *track, struct error *err)
{
	if (!has_subject(track) && !track->resume)
		return error_input(
			err,
			"nothing to run; name a suite or case (see 'netbench list'), or put a command after '--'");
	if (!has_subject(track) && shapes_plan(&track->plan))
		return error_input(
			err,
			"--resume alone keeps the batch's own repeats, limits and budgets; to change them, name a suite, case or command");
	if (track->capture.packets.save_keys && !track->capture.packets.save_pcap)
		return error_input(
			err,
			"--save-keys adds the TLS keys to a saved capture; add --save-pcap FILE");
	if (track->runner.sample_stacks && track->runner.no_backtrace)
		return error_input(
			err,
			"--stacks and --no-backtrace cannot be used together, because --stacks needs ptrace; choose one");
	return selector_check_label(track->label, err);
}

/* An option that the probe cannot honour, or NULL. */
static const char *packet_option(const struct track *track)
{
	const struct live_options *packets = &track->capture.packets;
	return packets->filter			      ? "--filter"
	       : packets->headers_only		      ? "--headers-only"
	       : packets->save_pcap		      ? "--save-pcap"
	       : !text_equal(track->interface, "any") ? "--interface"
						      : NULL;
}

static int want_packets(const struct track *track, enum packets_wanted *wanted, struct error *err)
{
	const char *option = packet_option(track);
	bool wants_probe = text_equal(track->source, "probe");
	if (option && wants_probe)
		return error_input(
			err,
			"%s needs packet capture, which --capture probe turns off; leave out one of the two",
			option);
	if (!track->captures || track->dry_run || wants_probe)
		*wanted = PACKETS_NOT_WANTED;
	else if (option && geteuid() != 0)
		return error_system(
			err,
			"%s needs packet capture, and that needs root; run it with sudo, or leave that option out",
			option);
	else
		*wanted = option || track->source ? PACKETS_REQUIRED : PACKETS_IF_ALLOWED;
	return 0;
}

/* Sets *why to what to tell the user. A resumed batch keeps its source, or its runs would not
 * compare. */
static int choose_source(struct track *track, struct db *db, const struct plan *plan,
			 int64_t resumed_id, const char **why, struct error *err)
{
	enum batch_source before = BATCH_HAS_NO_LEDGER;
	if (resumed_id != UNKNOWN && resume_find_source(db, resumed_id, &before, err) < 0)
		return -1;
	bool insists = track->source || packet_option(track);
	if (before == BATCH_USED_PROBE)
		keeper_release_capture(&track->grant);
	*why = capture_choose(&track->grant, insists || capture_origins_suffice(plan),
			      &track->capture);
	if (insists || before != BATCH_HAS_NO_LEDGER)
		*why = NULL;
	if (before == BATCH_USED_PACKETS && !track->capture.packets.pcap)
		return error_system(
			err,
			"b%" PRId64
			" was measured by capturing packets, so its runs cannot be compared with runs recorded by the probe; resume it with sudo, or leave out --resume to start a new batch",
			resumed_id);
	return 0;
}

/* With a target, --resume starts afresh if no batch has that plan, so a job can always pass it. */
static int find_resumed(struct track *track, struct db *db, struct plan *plan, int64_t *batch_id,
			struct error *err)
{
	if (resume_find_batch(db, track->kind, track->label, has_subject(track) ? plan : NULL,
			      batch_id, err) < 0)
		return -1;
	if (*batch_id != UNKNOWN &&
	    resume_check_conditions(db, *batch_id, &track->plan.conditions, err) < 0)
		return -1;
	if (has_subject(track)) {
		if (*batch_id == UNKNOWN)
			warn_user("no batch has these suites and options; starting a new one");
		return 0;
	}
	if (*batch_id == UNKNOWN)
		return error_input(err, "%s has no unfinished batch of '%s'%s; see 'netbench log'",
				   db_path(db), track->kind,
				   track->label ? " with that label" : "");
	if (resume_load_plan(db, *batch_id, &track->plan.params, plan, err) < 0)
		return -1;
	array_each(variant, &plan->variants)
		if (plan_check_complete(plan, variant, err) < 0)
			return -1;
	return 0;
}

static int print_outcome(const struct track *track, struct session *session,
			 const struct plan *plan, struct error *err)
{
	scoped_selection struct selection runs = { 0 };
	if (db_select_batch(session->db, session->batch.batch_id, &runs, err) < 0)
		return -1;
	/* Its row still says "running". */
	if (session->has_unstored && runs.run_ids.count &&
	    runs.run_ids.items[runs.run_ids.count - 1] == session->unstored.run_id)
		runs.run_ids.count--;
	int status = acceptance_check(session->db, &runs, plan, err);
	if (results_print(session->db, &runs, track->json, err) < 0)
		return -1;
	if (!session->has_unstored)
		results_print_stored(session->db, &runs, status == EXIT_OK);
	if (status < 0 || !runner_was_interrupted())
		return status;
	warn_user("interrupted; to finish, run the same command with --resume");
	return EXIT_INTERRUPTED;
}

static bool is_blind_to_loopback(const struct track *track)
{
	return !text_equal(track->interface, "any") && !text_equal(track->interface, "lo");
}

static int print_plan(struct track *track, struct plan *plan, struct error *err)
{
	scoped_testbed struct testbed testbed = { .blind_to_loopback =
							  is_blind_to_loopback(track) };
	scoped_db struct db *db = NULL;
	int64_t resumed_id = UNKNOWN;
	if (track->resume && (!has_subject(track) || db_exists(track->db)) &&
	    !(db = db_open(track->db, DB_READ, err)))
		return -1;
	if (db && find_resumed(track, db, plan, &resumed_id, err) < 0)
		return -1;
	if (resumed_id != UNKNOWN && resume_drop_finished(db, resumed_id, plan, err) < 0)
		return -1;
	return testbed_check(&testbed, plan, err) < 0 ? -1
						      : listing_print_plan(plan, track->json, err);
}

static int measure(struct track *track, struct error *err)
{
	scoped_plan struct plan plan = { 0 };
	scoped_db struct db *db = NULL;
	scoped_testbed struct testbed testbed = { .blind_to_loopback =
							  is_blind_to_loopback(track) };
	int64_t resumed_id = UNKNOWN;
	if (has_subject(track) && plan_make(&plan, &track->arguments.words,
					    &track->arguments.command, &track->plan, err) < 0)
		return -1;
	if (track->dry_run)
		return print_plan(track, &plan, err);
	if (track->resume && (!(db = db_open(track->db, DB_WRITE, err)) ||
			      find_resumed(track, db, &plan, &resumed_id, err) < 0))
		return -1;
	const char *choice = NULL;
	if (track->captures && choose_source(track, db, &plan, resumed_id, &choice, err) < 0)
		return -1;
	if (testbed_open(&testbed, &track->runner, track->captures ? &track->capture : NULL, err) <
		    0 ||
	    testbed_check(&testbed, &plan, err) < 0)
		return -1;
	if (!plan.steps.count)
		warn_user("shard %s has no runs: the plan has fewer runs than there are shards",
			  plan.options.shard);
	if (!db && !(db = db_open(track->db, DB_WRITE, err)))
		return -1;

	scoped_session struct session session = { db, &testbed, track->link_mbit };
	if (session_begin(&session, track->kind, track->label, &plan, resumed_id, err) < 0)
		return -1;
	if (choice)
		warn_user("%s", choice);
	if (session_run_plan(&session, &plan, err) == 0)
		return print_outcome(track, &session, &plan, err);
	struct error secondary;
	print_outcome(track, &session, &plan, &secondary);
	results_print_unstored(&session);
	return -1;
}

static void peek_conditions(const void *context, struct strlist *words)
{
	const struct track *track = context;
	resume_peek_conditions(track->db, track->kind, track->label, words);
}

/* The keeper opens the capture with these, so it comes first; yet root must not read the database.
 */
static int settle_conditions(const struct usage *usage, struct track *track, struct error *err)
{
	if (!has_subject(track) &&
	    (keeper_ask_as_user(peek_conditions, track, &track->restored, err) < 0 ||
	     options_restore_conditions(usage, &track->restored, track, &TRACK_DEFAULT, err) < 0))
		return -1;
	options_list_conditions(usage, track, &TRACK_DEFAULT, &track->plan.conditions);
	return 0;
}

static int start(const struct usage *usage, char **argv, struct track *track, struct error *err)
{
	if (options_parse(usage, argv, track, &track->arguments, err) < 0 ||
	    origin_options_apply(&track->origin, &track->plan, err) < 0 ||
	    check_options(track, err) < 0 || settle_conditions(usage, track, err) < 0)
		return -1;
	struct keeper_request request = { .interface = track->interface,
					  .has_filter = track->capture.packets.filter != NULL,
					  .headers_only = track->capture.packets.headers_only };
	if (want_packets(track, &request.packets, err) < 0 ||
	    keeper_start(&request, &track->grant, err) < 0)
		return -1;
	redact_remember_environment(environ);
	track->runner.profile = usage->more_options && !track->no_profile;
	track->runner.runs_cgroup_fd = track->grant.runs_cgroup_fd;
	int status = measure(track, err);
	keeper_release(&track->grant);
	return status;
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct track track = TRACK_DEFAULT;
	track.kind = usage->command;
	track.captures = usage == &command_track.usage;
	int status = start(usage, argv, &track, err);
	arguments_free(&track.arguments);
	origin_options_free(&track.origin);
	strlist_free(&track.plan.origin);
	strlist_free(&track.plan.params);
	strlist_free(&track.plan.budgets);
	strlist_free(&track.plan.conditions);
	strlist_free(&track.restored);
	strlist_free(&track.capture.packets.keylog_paths);
	return status;
}

#define SYNOPSIS "[OPTION]... TARGET...\n[OPTION]... -- COMMAND..."

const struct command command_track = {
	{ "track", SYNOPSIS,
	  "Run a command or suite, and show what it read and where the time went", run_options,
	  capture_options,
	  "netbench track -- python3 read.py\n"
	  "netbench track --repeat 5 --budget requests=40 -- python3 read.py\n"
	  "netbench track demo",
	  .most_words = ANY_NUMBER, .takes_command = true },
	run,
	.starts_keeper = true,
};

const struct command command_time = {
	{ "time", SYNOPSIS, "Time a command or suite, without recording requests or file reads",
	  run_options, NULL,
	  "netbench time --repeat 10 --warmup 1 -- python3 read.py\nnetbench time demo",
	  .most_words = ANY_NUMBER, .takes_command = true },
	run,
	.starts_keeper = true,
};
