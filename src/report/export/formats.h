/* The formats that are more than a view's rows, and what they share. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "db/load.h"
#include "report/export/export.h"

int export_markdown(const struct export *export, struct error *err);
int export_har(const struct export *export, struct error *err);
int export_trace(const struct export *export, struct error *err);
int export_nwb(const struct export *export, struct error *err);

/* After a value written with emit.h: prints it and ends the line, so that memory stays flat. */
void export_flush(struct buffer *json);
char *export_title(const struct result *result); /* "run 7: read concurrency=8"; caller frees. */
/* The connection's index in the ledger, or UNKNOWN. */
int64_t export_find_connection(const struct ledger *ledger, int64_t connection);

struct endpoint {
	char host[64]; /* Without brackets; empty if unknown. */
	int port;
};
struct endpoint export_endpoint(const char *address); /* Of 127.0.0.1:80 or [::1]:80, or NULL. */
