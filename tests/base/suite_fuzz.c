/* Any text as a suite file: reading, redacting, combining and expanding. */
#include <stdint.h>
#include <string.h>

#include "suite/settings.h"

#define MOST_EXPANDED 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	struct variant_list variants = { 0 };
	scoped_json_file struct json_file file = { 0 };
	scoped_suite_list struct suite_list suites = { 0 };
	if (json_file_parse(&file, "fuzz.json", (const char *)data, size, &err) < 0)
		return 0;
	const struct suite *suite = suite_parse(&suites, "fuzz.json", file.text, &err);
	if (suite) {
		scoped_free char *stored = suite_redacted_text(suite);
		scoped_json_file struct json_file again = { 0 };
		if (json_file_parse(&again, "stored.json", stored, strlen(stored), &err) < 0)
			abort();
		variants_add(&variants, suite, values_first(suite_cases(suite)), NULL, &err);
	}
	for (size_t i = 0; i < variants.count && i < MOST_EXPANDED; i++) {
		scoped_settings struct case_settings settings = { 0 };
		settings_read(&variants.items[i], (struct places){ 0 }, &(struct strlist){ 0 },
			      &settings, &err);
		free(variant_params(&variants.items[i]));
	}
	variant_list_free(&variants);
	return 0;
}
