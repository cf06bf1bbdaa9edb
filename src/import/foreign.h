/*
 * Another tool's JSON file, read whole into one batch.
 *
 * The first thing found wrong is kept as the error, and from then on the functions below go on
 * returning harmless values, so that a format's reader need not check after each field.
 */
#pragma once

#include "base/json.h"
#include "base/text.h"
#include "record/batch.h"
#include "record/result.h"

#define FOREIGN_MOST_BYTES (64 << 20)

struct foreign { /* All zeros may be freed. */
	const struct json_file *file;
	struct batch batch; /* Its kind is NULL for a file that only accompanies results. */
	struct result_list runs;
	size_t text_bytes; /* Parsed or kept for the runs so far, which has a limit. */
	struct error *err;
	const cJSON *first_odd_date; /* Or NULL. */
	bool failed;
};

int foreign_read(struct foreign *foreign, const struct json_file *file, struct error *err);
void foreign_free(struct foreign *foreign);
#define scoped_foreign __attribute__((cleanup(foreign_free)))

/* A format is a file of its own and a row in foreign.c's table. */
struct foreign_format {
	const char *kind;
	bool (*recognises)(const cJSON *root);
	void (*read)(struct foreign *foreign, const cJSON *root);
	bool (*accompanies)(const cJSON *root); /* Kept beside results, but holding none. */
};
extern const struct foreign_format format_asv, format_nwb, format_driver;

void foreign_fail(struct foreign *foreign, const cJSON *node, const char *format, ...)
	PRINTF_LIKE(3);

/* The node if it is of one of these cJSON types. NULL if it is absent or null, or else wrong. */
const cJSON *foreign_typed(struct foreign *foreign, const cJSON *node, int types);
/* A member that must be there. */
const cJSON *foreign_required(struct foreign *foreign, const cJSON *object, const char *key,
			      int types);

/* Each gives NULL, NAN or UNKNOWN for a node that is absent or null. */
const char *foreign_text(struct foreign *foreign, const cJSON *node); /* The batch owns it. */
double foreign_amount(struct foreign *foreign, const cJSON *node);    /* 0 or more. */
int64_t foreign_count(struct foreign *foreign, const cJSON *node);    /* And whole. */
/* An implausible one gives NULL and a warning, since asv itself reads such a file. */
const char *foreign_date_from_ms(struct foreign *foreign, const cJSON *node);
/* `layout` is strptime's. A fraction and a zone may follow; without one, it is taken as UTC. */
const char *foreign_date(struct foreign *foreign, const cJSON *node, const char *layout);

/* Python's NaN, which json_file_parse has made a string. */
static inline bool foreign_is_nan(const cJSON *node)
{
	return text_equal(cJSON_GetStringValue(node), "NaN");
}

/* An object as a run's parameters, sorted and redacted. The caller frees it. */
char *foreign_params(const cJSON *object, bool *redacted) NEVER_NULL;

/* Appends a first repeat that is ok and has no figures yet. The address holds until the next. */
struct result *foreign_add_run(struct foreign *foreign, const char *suite, const char *case_name,
			       const char *params);
/* For a run that did not get as far as its figures. */
void foreign_set_status(struct result *result, enum status status, const char *reason);
/* These add nothing for NAN or NULL. */
void foreign_add_metric(struct foreign *foreign, struct result *result, const char *name,
			double value);
void foreign_add_info(struct foreign *foreign, struct result *result, const char *name,
		      const char *text);
/* A metric for each member of an object of numbers. */
void foreign_add_metrics(struct foreign *foreign, struct result *result, const cJSON *object);
