#include "record/profile_rows.h"

#include "base/text.h"

const struct profile_row *result_profile_row(const struct result *result, const char *kind,
					     const char *name)
{
	array_each(row, &result->profile)
		if (text_equal(row->kind, kind) && text_equal(row->name, name))
			return row;
	return NULL;
}

double profile_row_after_startup_s(const struct profile_row *row)
{
	return fmax(row->seconds - fmax(row->startup_s, 0), 0);
}

double result_library_share(const struct result *result, const struct profile_row *library)
{
	double total_s = 0;
	if (result->cpu_samples < PROFILE_FEWEST_SAMPLES)
		return NAN;
	array_each(row, &result->profile)
		if (text_equal(row->kind, PROFILE_LIBRARY))
			total_s += profile_row_after_startup_s(row);
	return profile_row_after_startup_s(library) / total_s;
}

const struct profile_row *result_top_library(const struct result *result, double *share)
{
	const struct profile_row *top = NULL;
	array_each(row, &result->profile)
		if (text_equal(row->kind, PROFILE_LIBRARY) &&
		    (!top || profile_row_after_startup_s(row) > profile_row_after_startup_s(top)))
			top = row;
	*share = top ? result_library_share(result, top) : NAN;
	return isnan(*share) ? NULL : top;
}

const struct profile_row *result_largest_growth(const struct result *result)
{
	const struct profile_row *largest = NULL;
	array_each(row, &result->profile)
		if (text_equal(row->kind, PROFILE_MEMORY) &&
		    (!largest || row->bytes > largest->bytes))
			largest = row;
	return largest;
}

char *site_place(const char *site)
{
	/* A file's name may hold spaces and colons, and a C++ function's may hold colons. */
	for (const char *colon = site; (colon = strchr(colon, ':')); colon++) {
		const char *end = colon + 1 + strspn(colon + 1, "0123456789");
		if (end > colon + 1 && (!*end || *end == ' '))
			return xstrndup(site, (size_t)(end - site));
	}
	return xstrdup(site);
}
