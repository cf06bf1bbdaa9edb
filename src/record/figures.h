/*
 * The one table of what is measured. SQL, budgets, tables, exports and the page all walk it.
 *
 * Throughout record/, a value that is not known is UNKNOWN, NAN or NULL by its type, and is stored
 * as SQL NULL. Times are seconds from the case's exec, and "down" is toward the case.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "base/units.h"

#define UNKNOWN INT64_C(-1)

/*
 * The rows are in the order of the tables' columns, and docs/measurement.md defines each.
 *
 *   PHASED   is measured for each phase, and is a member of struct figures.
 *   OF_RUN   is of the whole run only, and is a member of struct result.
 *   DERIVED  is not stored, but worked out by the function derive_NAME in figures.c.
 *
 * A row gives the figure's id, its name in C, SQL and JSON, its unit, its heading, its basis, and
 * whether it is a count. The last number is its rank among the columns of a table: one that is too
 * wide leaves out the highest first, and 0 is in no table.
 */
/* clang-format off */
#define FIGURE_TABLE(PHASED, OF_RUN, DERIVED) \
	PHASED(TIME,            wall_s,             SECONDS, "time",        KERNEL,   false,  0) \
	PHASED(USER_TIME,       user_s,             SECONDS, "user",        KERNEL,   false,  0) \
	PHASED(SYSTEM_TIME,     system_s,           SECONDS, "system",      KERNEL,   false,  0) \
	PHASED(REQUESTS,        requests,           NUMBER,  "requests",    REQUESTS, true,   1) \
	PHASED(BYTES_DOWN,      wire_bytes_down,    BYTES,   "down",        PACKETS,  true,   4) \
	PHASED(BYTES_UP,        wire_bytes_up,      BYTES,   "up",          PACKETS,  true,   0) \
	PHASED(BODY_BYTES_DOWN, body_bytes_down,    BYTES,   "received",    HTTP,     true,   4) \
	PHASED(BODY_BYTES_UP,   body_bytes_up,      BYTES,   "sent",        HTTP,     true,   4) \
	PHASED(IN_FLIGHT,       in_flight_s,        SECONDS, "in flight",   HTTP,     false, 10) \
	PHASED(CONCURRENCY,     max_concurrency,    NUMBER,  "at once",     REQUESTS, true,   8) \
	PHASED(CONNECTIONS,     connections,        NUMBER,  "connections", PACKETS,  true,  14) \
	PHASED(PACKETS_DOWN,    packets_down,       NUMBER,  "packets down", PACKETS, true,   0) \
	PHASED(PACKETS_UP,      packets_up,         NUMBER,  "packets up",  PACKETS,  true,   0) \
	PHASED(FILE_READS,      file_reads,         NUMBER,  "file reads",  FILES,    true,   2) \
	PHASED(FILE_BYTES_READ, file_bytes_read,    BYTES,   "read",        FILES,    true,   5) \
	PHASED(FILE_WRITES,     file_writes,        NUMBER,  "file writes", FILES,    true,   9) \
	PHASED(FILE_BYTES_WRITTEN, file_bytes_written, BYTES, "written",    FILES,    true,   7) \
	PHASED(DISK_BYTES,      disk_bytes_read,    BYTES,   "from disk",   KERNEL,   true,  12) \
	DERIVED(CPU_TIME,       cpu_s,              SECONDS, "CPU",         KERNEL,   false, 13) \
	PHASED(GIL_HELD,        gil_held,           SHARE,   "GIL held",    KERNEL,   false,  0) \
	DERIVED(MEMORY,         memory_bytes,       BYTES,   "memory",      KERNEL,   false,  6) \
	PHASED(MEASURED_PEAK,   measured_peak_rss_bytes, BYTES, "measured peak", KERNEL, false, 0) \
	OF_RUN(PEAK,            peak_rss_bytes,     BYTES,   "peak memory", KERNEL,   false,  0) \
	OF_RUN(TOTAL_TIME,      total_s,            SECONDS, "total time",  KERNEL,   false,  0) \
	DERIVED(USEFUL_BYTES,   useful_bytes,       BYTES,   "wanted",      KERNEL,   true,   0)

#define FIGURE_NONE(...)
#define FIGURE_ID(id, ...) FIGURE_##id,
enum figure_id { FIGURE_TABLE(FIGURE_ID, FIGURE_ID, FIGURE_ID) FIGURE_COUNT };

#define FIGURE_TYPE_SECONDS double
#define FIGURE_TYPE_SHARE double
#define FIGURE_TYPE_NUMBER int64_t
#define FIGURE_TYPE_BYTES int64_t
#define FIGURE_MEMBER(id, name, unit, ...) FIGURE_TYPE_##unit name;
struct figures { /* Of a run or one of its phases. */
	FIGURE_TABLE(FIGURE_MEMBER, FIGURE_NONE, FIGURE_NONE)
};

#define FIGURE_UNSET(id, name, unit, ...) \
	.name = _Generic((FIGURE_TYPE_##unit)0, double: NAN, int64_t: UNKNOWN),
#define FIGURES_UNKNOWN ((struct figures){ FIGURE_TABLE(FIGURE_UNSET, FIGURE_NONE, FIGURE_NONE) })
/* clang-format on */

enum unit { UNIT_SECONDS, UNIT_SHARE, UNIT_NUMBER, UNIT_BYTES };

/* What a figure rests on, and so when it is exact. */
enum basis {
	BASIS_KERNEL,	/* Always. */
	BASIS_PACKETS,	/* When no packet was dropped. */
	BASIS_HTTP,	/* When every stream was read to its end. */
	BASIS_REQUESTS, /* The same; where unread HTTP/2 may hide more, it is a lower bound. */
	BASIS_FILES,	/* When the probe saw every access to a data file. */
	BASIS_COUNT,
};

enum certainty { CERTAINTY_EXACT, CERTAINTY_ESTIMATE, CERTAINTY_LOWER_BOUND };

struct figure {
	const char *name, *heading;
	enum unit unit;
	enum basis basis;
	bool is_count; /* The same work gives the same value, so one run is enough to judge it. */
	int rank;
};

extern const struct figure figure_table[FIGURE_COUNT];

const struct figure *figure_named(const char *name); /* Or NULL. */
/* From what the user typed: a figure's name, or its heading. */
int figure_parse(const char *text, enum figure_id *id, struct error *err);
struct amount figure_format(enum figure_id id, double value); /* In its unit; "-" for NAN. */

struct result;

/* Of what is measured, or of one of the result's phases. NAN if it is not known. */
double result_figure(const struct result *result, enum figure_id id);
double phase_figure(const struct figures *phase, enum figure_id id);
enum certainty result_certainty(const struct result *result, enum basis basis);

/* Copies those that are known. */
void figures_merge(struct figures *into, const struct figures *from);

/* What one stage of a run has measured; it leaves the other stages' figures unknown. */
struct run_figures {
	struct figures whole;
	ARRAY(struct figures) phases;
};

/* Starts the whole run and each phase from `initial`. */
void run_figures_init(struct run_figures *figures, size_t phase_count, struct figures initial);
void run_figures_free(struct run_figures *figures); /* Also accepts all zeros. */
