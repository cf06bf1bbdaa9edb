/* One figure of each case as an SVG bar chart, in black on white and ready for a paper. */
#pragma once

#include "report/scope.h"

/* To stdout. It is bad input if no run measured that figure. */
int bar_chart_print(const struct scope *scope, enum figure_id figure, struct error *err);
