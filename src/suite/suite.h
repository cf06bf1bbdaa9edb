/* A suite file: found, read and checked for unknown keys. netbench-suite(5) gives the format. */
#pragma once

#include "base/json.h"
#include "base/strlist.h"

#define SUITE_MAX_BYTES (4 << 20)

struct suite {
	char *name;
	char *folder; /* Absolute: {here}. */
	struct json_file file;
	struct strlist chosen; /* The names of the cases to run. */
};

struct suite_list { /* Pointers, because plans point at their suites. */
	struct suite **items;
	size_t count, capacity;
};
void suite_list_free(struct suite_list *suites);
#define scoped_suite_list __attribute__((cleanup(suite_list_free)))

/* Each appends a suite with no case chosen, or returns NULL. Its secrets are redacted from now on.
 */
struct suite *suite_read(struct suite_list *suites, const char *path, struct error *err);
struct suite *suite_parse(struct suite_list *suites, const char *path, const char *text,
			  struct error *err);
/* A nameless suite whose one case, which is chosen, runs exactly this command. */
struct suite *suite_of_command(struct suite_list *suites, const char *case_name,
			       const struct strlist *command, struct error *err);

/* A key that takes a list also takes one value: these walk either. */
const cJSON *values_first(const cJSON *node);
const cJSON *values_next(const cJSON *node, const cJSON *value);
#define values_each(value, node) \
	for (const cJSON *value = values_first(node); value; value = values_next(node, value))

const cJSON *suite_cases(const struct suite *suite); /* For values_each. */
const char *suite_case_name(const cJSON *node);
/* The case's own value for this key, else the suite's, else NULL. */
const cJSON *suite_setting(const struct suite *suite, const cJSON *node, const char *key);

size_t suite_ending_length(const char *path); /* Of ".json" in any letter case, or 0. */
const char *suite_python(void);		      /* What {python} stands for. */

/* The file's text without its secrets, fit to store. The caller frees it. */
char *suite_redacted_text(const struct suite *suite);

/* Bad input at a node of the suite: "FILE:LINE: MESSAGE". Yields -1. */
#define suite_error(suite, node, err, ...)               \
	(error_format(err, EXIT_BAD_INPUT, __VA_ARGS__), \
	 json_file_locate(&(suite)->file, node, err), error_result())

/* Refuses what is not an object, a key given twice, and a key that is not in `known`, if given. */
int suite_check_keys(const struct suite *suite, const cJSON *object, const char *what,
		     const char *const *known, struct error *err);
