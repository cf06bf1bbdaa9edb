/* Stored runs in the formats of other tools, on stdout. */
#pragma once

#include "db/select.h"

struct export
{
	struct db *db;
	const struct selection *runs;
	const char *format; /* csv, json, markdown, har, trace or nwb */
	const char *view;   /* NULL for the format's own choice. */
};

const char *export_format_for(const char *path); /* By its ending; csv if that says nothing. */
int export_print(const struct export *export, struct error *err);
