#include "insight/diagnose.h"

#include "base/text.h"

void diagnose_result(struct result *result)
{
	(void)result;
}

int diagnose_batch(struct db *db, const struct selection *batch, struct error *err)
{
	(void)db, (void)batch, (void)err;
	return 0;
}

bool rule_is_verdict(const char *rule)
{
	return text_ends_with(rule, "-bound");
}
