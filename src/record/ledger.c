#include "record/ledger.h"

#include "record/fields.h"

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

void ledger_free(struct ledger *ledger)
{
	array_free(&ledger->requests);
	array_free(&ledger->connections);
	map_free(&ledger->strings);
}
