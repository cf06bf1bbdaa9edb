#include "report/export/formats.h"

#include <inttypes.h>
#include <string.h>

#include "record/params.h"

void export_flush(struct buffer *json)
{
	/* The newline stays behind, to tell the next value that it needs a comma. */
	fputs(buffer_text(json), stdout);
	buffer_set_length(json, 0);
	buffer_add_char(json, '\n');
}

char *export_title(const struct result *result)
{
	scoped_free char *label = params_case_label(result->case_name, result->params);
	return xasprintf("run %" PRId64 ": %s", result->run_id, label);
}

static int by_number(const void *number, const void *row)
{
	int64_t wanted = *(const int64_t *)number;
	int64_t found = ((const struct connection *)row)->connection;
	return (wanted > found) - (wanted < found);
}

int64_t export_find_connection(const struct ledger *ledger, int64_t connection)
{
	const struct connection *rows = ledger->connections.items;
	const struct connection *row = rows ? bsearch(&connection, rows, ledger->connections.count,
						      sizeof *rows, by_number)
					    : NULL;
	return row ? row - rows : UNKNOWN;
}

struct endpoint export_endpoint(const char *address)
{
	struct endpoint endpoint = { "", 0 };
	const char *colon = address ? strrchr(address, ':') : NULL;
	if (!colon)
		return endpoint;
	int bracket = *address == '[' && colon[-1] == ']';
	snprintf(endpoint.host, sizeof endpoint.host, "%.*s", (int)(colon - address) - 2 * bracket,
		 address + bracket);
	endpoint.port = (int)strtol(colon + 1, NULL, 10);
	return endpoint;
}
