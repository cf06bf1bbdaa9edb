/* Says why a run was slow. */
#pragma once

#include "db/select.h"
#include "record/result.h"

/* Adds the findings that one run's own numbers show, largest first. */
void diagnose_result(struct result *result);
/* Sentences on what was not checked and how to enable it, or NULL. The caller frees them. */
char *diagnosis_unchecked(const struct result *result);
/* Stores the findings that show only beside the batch's other runs; none is stored twice. */
int diagnose_batch(struct db *db, const struct selection *batch, struct error *err);

enum finding_kind {			    /* The most pressing first. */
		    FINDING_SUSPECT_RESULT, /* What the run read may be wrong. */
		    FINDING_WASTE,	    /* Time, bytes or memory that could be saved. */
		    FINDING_VERDICT, /* What bounds the run, rather than something to mend. */
};

/* These ask the finding's rule. One that this version does not have counts as waste. */
enum finding_kind finding_kind(const struct finding *finding);
/* A verdict that another of the run's findings has said already, or says better. */
bool finding_is_implied(const struct finding *finding, const struct result *result);

char *finding_text(const struct finding *finding); /* "[RULE] MESSAGE"; the caller frees it. */

/* For qsort: by kind, then the largest loss first. Equal losses tie. */
int findings_by_weight(const void *a, const void *b);
