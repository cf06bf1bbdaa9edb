/* Everything that is known about one run. docs/database.md explains each field. */
#pragma once

#include <stdbool.h>

#include "record/ledger.h"
#include "record/profile.h"
#include "record/timeline.h"

/* Where several apply, the first wins. */
enum status {
	STATUS_RUNNING,
	STATUS_INTERRUPTED,
	STATUS_TIMEOUT,
	STATUS_OOM,
	STATUS_CRASHED,
	STATUS_FAILED,
	STATUS_SKIPPED,
	STATUS_WRONG,
	STATUS_OK,
	STATUS_COUNT,
};

const char *status_name(enum status status);
bool status_parse(const char *name, enum status *status);

struct phase {
	const char *phase;
	double start_s; /* When it first began. */
	bool finished;
	struct figures figures; /* Summed over its spans. */
};

struct crash {
	int64_t pid;
	const char *command;
	const char *signal;  /* SIGSEGV */
	const char *meaning; /* "address not mapped" */
	const char *fault_address;
	const char *phase;
	const char *place; /* The frame to blame: "close_files (faulty.c:41)". */
	const char *site;  /* The line of the user's Python, where there is one. */
	const char *signature;
	const char *backtrace; /* A frame a line, innermost first. */
	double time_s;
};

struct stack {
	int64_t pid;
	const char *kind; /* "timeout" or "sample" */
	int64_t samples;
	const char *backtrace;
};

struct metric {
	const char *name;
	double value;
};

struct info {
	const char *name, *value;
};

struct finding {
	const char *rule, *message;
	double seconds_lost;
	int64_t bytes_wasted;
	const char *site;
};

struct result {
	/* Which run this is. */
	int64_t run_id, batch_id;
	const char *label, *machine; /* The batch's; filled when loaded. */
	const char *batch_kind;
	const char *suite, *case_name;
	const char *params; /* A JSON object with sorted keys. */
	int64_t repeat;	    /* From 1; 0 for a warm-up. */
	const char *command;
	const char *started_at;
	const char *measure;	/* The measured phase; NULL for the whole run. */
	const char *expected;	/* A status that does not fail the batch. */
	const char *origin;	/* The embedded origin's settings, as JSON. */
	const char *origin_url; /* Where it listened. */
	double link_mbit;	/* The link's rate, where the origin or the user told. */
	int64_t cores;		/* The batch's. */

	/* What became of it. */
	enum status status;
	const char *reason; /* One line, for any status but ok. */
	bool measured;	    /* What is measured finished. */
	bool left_running;  /* Some process outlived the command. Not stored. */
	int64_t exit_code;
	const char *signal;
	double total_s;
	int64_t peak_rss_bytes;
	int64_t runtime_bytes; /* See struct memory_report. Not stored. */
	double startup_cpu_s;  /* See record/activity.h. */
	const char *checksum, *stdout_tail, *stderr_tail;
	const char
		*attribution; /* "process", "filter", "file" or "probe"; NULL without a capture. */
	int64_t dropped_packets;
	int64_t requests_exact;	      /* 1 or 0; UNKNOWN without a capture. */
	int64_t requests_lower_bound; /* 1 where unread HTTP/2 may hide more requests. */
	int64_t files_exact;	      /* 1 or 0; UNKNOWN where files were not recorded. */
	int64_t mirror_fetches;	      /* Requests that a mirror passed on; UNKNOWN without one. */
	struct figures figures;	      /* Of what is measured. */

	/* Of the profile. Like the figure gil_held, the numbers leave out start-up. */
	int64_t profile_samples; /* Looks at every thread: behind the lines and the GIL. */
	int64_t cpu_samples;	 /* Behind the libraries. */
	const char *cpu_sampler; /* "perf"; or "interrupts", whose shares are estimates. */
	double gil_waiters;	 /* The mean number of threads that wait for it: a lower bound. */

	ARRAY(struct phase) phases; /* In the order in which they first began. */
	ARRAY(struct span) spans;   /* In order of time; the first is `start`, at 0. */
	ARRAY(struct crash) crashes;
	ARRAY(struct stack) stacks;
	ARRAY(struct metric) metrics;
	ARRAY(struct info) info;
	ARRAY(struct finding) findings;
	ARRAY(struct profile_row) profile;
	ARRAY(struct time_spent) time_spent;
	ARRAY(struct moment) moments;
	struct ledger ledger;
	struct map strings; /* Owns the text outside the ledger: see result_keep. */
};

void result_init(struct result *result); /* Running, with everything unknown. */
void result_free(struct result *result); /* Also accepts all zeros. */
#define scoped_result __attribute__((cleanup(result_free)))

/* A redacted UTF-8 copy that lives as long as the result. NULL gives NULL. */
const char *result_keep(struct result *result, const char *text);

/* Sets the status and its reason, unless one that wins over it is set already. */
void result_set_status(struct result *result, enum status status, const char *format, ...)
	PRINTF_LIKE(3);

/* Info rows that are netbench's own, and that tables repeat. A case cannot mark such a name. */
#define REMARK_PREFIX "netbench."
#define REMARK_IGNORED_MARKS REMARK_PREFIX "ignored_marks"
#define REMARK_PROFILE REMARK_PREFIX "profile"
#define REMARK_NO_ROOM REMARK_PREFIX "no_room"
#define REMARK_TEARDOWN REMARK_PREFIX "teardown"
#define REMARK_UNCOUNTED REMARK_PREFIX "uncounted"
#define REMARK_UNSEEN REMARK_PREFIX "unseen"
#define REMARK_MIRROR REMARK_PREFIX "mirror." /* And a topic. */
#define REMARK_BUDGET REMARK_PREFIX "budget." /* And the column. */
void result_add_remark(struct result *result, const char *name, const char *format, ...)
	PRINTF_LIKE(3);
bool info_is_remark(const struct info *info);
const char *result_info(const struct result *result, const char *name); /* Or NULL. */

/* Ok, skipped, or what the case said to expect. */
bool result_is_acceptable(const struct result *result);

/* Its suite, case and parameters as one key. The caller frees it. */
char *result_identity(const struct result *result);
char *result_repeat_identity(const struct result *result); /* The same, with its repeat. */

int64_t result_find_phase(const struct result *result, const char *name); /* Or UNKNOWN. */
/* Starts a span, and the phase if it is new; returns the phase's index. */
int64_t result_enter_phase(struct result *result, const char *name, double start_s);
/* Valid while the result gains no span. */
struct run_timeline result_timeline(const struct result *result, int64_t zero_ns);
double result_metric(const struct result *result, const char *name); /* Or NAN. */
bool result_has_finding(const struct result *result, const char *rule);

struct result_list {
	struct result *items;
	size_t count, capacity;
};
void result_list_free(struct result_list *list);
