#include "cli/origin_options.h"

#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

static int apply_numbers(const char *key, const struct strlist *values, struct plan_options *plan,
			 struct error *err)
{
	scoped_free char *option = text_replace(key, "_", "-");
	array_each(value, values) {
		double number;
		if (!parse_number(*value, &number) || number < 0)
			return error_input(
				err,
				"--%s takes a number, 0 or more, not '%s'; repeat the option for more values",
				option, *value);
		if (values->count > 1)
			strlist_adopt(&plan->params, xasprintf("%s=%s", key, *value));
		strlist_set(&plan->origin, key, *value);
	}
	return 0;
}

int origin_options_apply(const struct origin_options *options, struct plan_options *plan,
			 struct error *err)
{
	if (options->mirror && !*options->mirror)
		return error_input(err, "--mirror takes the name of a folder");
	if (options->mirror) {
		scoped_free char *here = *options->mirror == '/' ? NULL : getcwd(NULL, 0);
		strlist_adopt(&plan->origin, xasprintf("mirror=%s%s%s", text_or_empty(here),
						       here ? "/" : "", options->mirror));
	}
	if (options->offline)
		strlist_add(&plan->origin, "offline=true");
	return apply_numbers("latency_ms", &options->latency_ms, plan, err) < 0
		       ? -1
		       : apply_numbers("bandwidth_mbit", &options->bandwidth_mbit, plan, err);
}

void origin_options_free(struct origin_options *options)
{
	strlist_free(&options->latency_ms);
	strlist_free(&options->bandwidth_mbit);
}
