#include "batch/revisit.h"

#include <inttypes.h>

#include "base/redact.h"
#include "base/text.h"
#include "base/url.h"
#include "base/url_identity.h"
#include "batch/resume.h"
#include "record/params.h"

#define MOST_REDIRECTS 10
#define NAMELESS_SECRET "secret"

/* Collects every NAME=VALUE in the words, those inside a URL's query too. */
static void gather_secrets(const struct strlist *words, struct strlist *secrets)
{
	array_each(word, words) {
		scoped_free char *flat = text_replace(*word, "?", "&");
		scoped_strlist struct strlist pairs = { 0 };
		strlist_split(&pairs, flat, '&');
		array_each(pair, &pairs)
			if (strchr(*pair, '=') && !strstr(*pair, REDACTED))
				strlist_add(secrets, *pair);
	}
}

/* The name by which to give again what is hidden at this place. The caller frees it. */
static char *name_of_hidden(const char *url, const char *hidden)
{
	const char *start = hidden;
	while (start > url && !strchr("?&/", start[-1]))
		start--;
	return hidden > start && hidden[-1] == '=' ? xstrndup(start, (size_t)(hidden - start) - 1)
						   : xstrdup(NAMELESS_SECRET);
}

static void list_hidden(const struct result *original, struct strlist *names)
{
	array_each(request, &original->ledger.requests)
		for (const char *at = request->url; at && (at = strstr(at, REDACTED)); at++) {
			scoped_free char *name = name_of_hidden(request->url, at);
			if (!strlist_has(names, name))
				strlist_add(names, name);
		}
}

/* The URLs come from the ledger, so a parameter can only fill in what is hidden. */
static int check_given(const struct result *original, const char *word, struct strlist *params,
		       struct error *err)
{
	scoped_free char *key = xstrndup(word, strcspn(word, "="));
	scoped_free char *stored = params_value(original->params, key);
	scoped_free char *redacted = redact_text(word + strlen(key) + (word[strlen(key)] == '='));
	scoped_strlist struct strlist hidden = { 0 };
	if (!word[strlen(key)])
		return error_input(err, "--param takes NAME=VALUE, not '%s'", word);
	bool is_same_place = stored && strcspn(stored, "?") == strcspn(redacted, "?") &&
			     strncmp(stored, redacted, strcspn(stored, "?")) == 0;
	if (is_same_place || text_equal(stored, REDACTED)) {
		strlist_add(params, word);
		if (strstr(stored, REDACTED) || text_equal(stored, redacted))
			return 0;
	}
	list_hidden(original, &hidden);
	if (strlist_has(&hidden, key))
		return 0;
	scoped_free char *names = strlist_join(&hidden, ", ");
	return error_input(
		err,
		"--param %s cannot be used: the URLs of run %" PRId64
		" are requested unchanged, and --param can only supply a secret that was stored redacted%s%s. To read from another place, track the case again",
		key, original->run_id, *names ? ", here " : "", names);
}

/* Gives the original's settings, with its origin running again if it had one. */
static int prepare_again(struct revisit *revisit, struct db *db, struct testbed *testbed,
			 const struct strlist *params, struct error *err)
{
	const struct result *original = revisit->original;
	struct case_settings *settings = &revisit->settings;
	scoped_plan struct plan plan = { 0 };
	const struct variant *variant = NULL;
	if (resume_load_plan(db, original->batch_id, params, &plan, err) == 0)
		variant = plan_find_variant(&plan, original, err);
	if (original->origin)
		return variant ? testbed_prepare(testbed, &plan, variant, settings, err) : -1;
	/* Otherwise the plan is only a source of secrets, and an analysed capture has none. */
	if (variant && plan_settings(&plan, variant, (struct places){ 0 }, settings, err) < 0)
		settings_free(settings);
	return 0;
}

void revisit_open(struct revisit *revisit, const struct result *original)
{
	struct access_cursor cursor = { original, SOURCE_HTTP };
	*revisit = (struct revisit){ original };
	for (struct access access; access_next(&cursor, &access);) {
		if (access.outcome != OUTCOME_REDIRECTED || !access.name ||
		    !access.request->location)
			continue;
		scoped_free char *target = url_resolve(access.name, access.request->location);
		scoped_free char *identity = url_identity(target);
		struct map_entry *entry = map_put(&revisit->referrers, identity, strlen(identity));
		if (!entry->value)
			entry->value = (void *)access.name;
	}
}

int revisit_prepare(struct revisit *revisit, struct db *db, struct testbed *testbed,
		    const struct strlist *given, struct error *err)
{
	scoped_strlist struct strlist params = { 0 };
	revisit->testbed = testbed;
	array_each(word, given) {
		redact_remember_within(*word);
		if (check_given(revisit->original, *word, &params, err) < 0)
			return -1;
	}
	if (prepare_again(revisit, db, testbed, &params, err) < 0)
		return -1;
	gather_secrets(given, &revisit->secrets);
	gather_secrets(&revisit->settings.run.command, &revisit->secrets);
	gather_secrets(&revisit->settings.run.env, &revisit->secrets);
	return 0;
}

void revisit_free(struct revisit *revisit)
{
	settings_free(&revisit->settings);
	strlist_free(&revisit->secrets);
	map_free(&revisit->referrers);
}

const char *revisit_first_url(const struct revisit *revisit, const char *url)
{
	for (int hop = 0; revisit->referrers.count && hop < MOST_REDIRECTS; hop++) {
		scoped_free char *identity = url_identity(url);
		const char *referrer = map_get(&revisit->referrers, identity, strlen(identity));
		if (!referrer || referrer == url)
			break;
		url = referrer;
	}
	return url;
}

int revisit_add_url(const struct revisit *revisit, struct buffer *out, const char *url,
		    struct error *err)
{
	const char *old_origin = revisit->original->origin_url;
	const char *new_origin = revisit->testbed->origin_url;
	if (old_origin && new_origin && text_starts_with(url, old_origin) &&
	    url[strlen(old_origin)] == '/') {
		buffer_add_text(out, new_origin);
		url += strlen(old_origin);
	}
	for (const char *hidden; (hidden = strstr(url, REDACTED));
	     url = hidden + strlen(REDACTED)) {
		scoped_free char *name = name_of_hidden(url, hidden);
		const char *value = strlist_get(&revisit->secrets, name);
		if (!value)
			return error_input(
				err,
				"the value of '%s' in its URLs was stored redacted; give it again with --param %s=VALUE",
				name, name);
		buffer_add(out, url, (size_t)(hidden - url));
		buffer_add_text(out, value);
	}
	buffer_add_text(out, url);
	return 0;
}
