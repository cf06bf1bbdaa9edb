/* A measured quantity as every table spells it. page/format.js does the same for the page. */
#pragma once

#include "base/units.h"
#include "insight/summary.h"

const char *figure_heading(enum quantity quantity);
const char *figure_sign(enum certainty certainty); /* "", "~" or "≥" */

/* With a sign where it is not exact; "-" for NAN, or for a count or a size that is UNKNOWN. */
struct amount figure_text(enum quantity quantity, double value, enum certainty certainty);
struct amount figure_of_group(enum quantity quantity, const struct group *group); /* Its median. */
struct amount figure_ratio(double ratio); /* Of two times: "6.54×" */
