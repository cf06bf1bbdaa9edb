#include "record/ledger.h"

#include <obstack.h>
#include <string.h>

#include "base/url_identity.h"
#include "record/fields.h"

#define COPIES_BLOCK_BYTES (64 << 10)

struct request *ledger_add_request(struct ledger *ledger)
{
	struct request *request = array_push(&ledger->requests);
	fields_set_unknown(request_fields, request);
	return request;
}

struct connection *ledger_add_connection(struct ledger *ledger)
{
	struct connection *connection = array_push(&ledger->connections);
	fields_set_unknown(connection_fields, connection);
	return connection;
}

int64_t ledger_object(struct ledger *ledger, const char *url)
{
	scoped_free char *identity = url_identity(url);
	/* Most identities are their URLs, which the pool holds already. No other is stored. */
	struct map_entry *entry = map_put(&ledger->strings, identity, strlen(identity));
	if (!entry->value)
		entry->value = (void *)(intptr_t)++ledger->object_count;
	return (intptr_t)entry->value;
}

/* glibc's obstack macros align an address by adding it to a null pointer. */
__attribute__((no_sanitize("pointer-overflow"))) const char *
ledger_copy(struct ledger *ledger, const char *text, size_t length)
{
	if (!ledger->copies) {
		ledger->copies = xmalloc(sizeof *ledger->copies);
		obstack_specify_allocation(ledger->copies, COPIES_BLOCK_BYTES, 1, xmalloc, free);
	}
	return obstack_copy0(ledger->copies, text, (int)length);
}

void ledger_free(struct ledger *ledger)
{
	if (ledger->copies)
		obstack_free(ledger->copies, NULL);
	free(take(ledger->copies));
	array_free(&ledger->requests);
	array_free(&ledger->connections);
	array_free(&ledger->files);
	array_free(&ledger->file_accesses);
	map_free(&ledger->strings);
	ledger->object_count = 0;
	ledger->requests_left_out = 0;
}
