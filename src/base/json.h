/* JSON files as people save them, read through cJSON, with line numbers for messages. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/error.h"

#define JSON_MAX_DEPTH 64

struct json_file {
	char *path;
	char *text;  /* As written, in UTF-8. */
	char *plain; /* The same as strict JSON, with every value on its own line still. */
	cJSON *root;
};

/*
 * Both accept a byte-order mark, UTF-16, comments and trailing commas. Python's bare NaN, Infinity
 * and -Infinity become strings of those words. The error gives file, line and cause.
 */
int json_file_read(struct json_file *file, const char *path, size_t most_bytes, struct error *err);
int json_file_parse(struct json_file *file, const char *path, const char *bytes, size_t length,
		    struct error *err);
void json_file_free(struct json_file *file);
#define scoped_json_file __attribute__((cleanup(json_file_free)))

/* Puts "FILE:LINE: " before the error's message, for a node of this file. Returns -1. */
int json_file_locate(const struct json_file *file, const cJSON *node, struct error *err);

/*
 * Turns into strings the numbers under members of this name that would not print as they were
 * written, such as the version 3.10 or a 64-bit seed.
 */
void json_file_keep_spelling(struct json_file *file, const char *name);

/*
 * The file's text with each string, and the inside of each comment, as `change` gives it back:
 * in memory that is then freed, or NULL to leave it as written. The caller frees the result.
 */
typedef char *json_text_changer(void *user, const char *text, bool is_key);
char *json_file_rewrite(const struct json_file *file, json_text_changer *change, void *user);

static inline void json_delete(cJSON **json)
{
	cJSON_Delete(*json);
}
#define scoped_json __attribute__((cleanup(json_delete)))

/* An object's member, by its exact name; NULL if there is none or `object` is NULL. */
static inline cJSON *json_get(const cJSON *object, const char *name)
{
	return cJSON_GetObjectItemCaseSensitive(object, name);
}

/* The same for a member that is a string; NULL if it is anything else. */
static inline const char *json_get_text(const cJSON *object, const char *name)
{
	return cJSON_GetStringValue(json_get(object, name));
}

/* Compact JSON; and a string's own text or any other value's JSON. The caller frees them. */
char *json_print(const cJSON *value) NEVER_NULL;
char *json_as_text(const cJSON *value) NEVER_NULL;
void json_sort_keys(cJSON *object); /* Of this object only. */

/* Appends a quoted string that is also safe inside an HTML script element. */
void json_add_string(struct buffer *out, const char *text);
