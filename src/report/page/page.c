#include "report/page/page.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/text.h"
#include "report/emit.h"
#include "report/page/details.h"
#include "report/page/outline.h"

/* clang-format off */
static const unsigned char template[] = {
#include "src/report/page/page.html.inc"
	0
};

static const unsigned char style[] = {
#include "src/report/page/page.css.inc"
#include "src/report/page/lists.css.inc"
#include "src/report/page/charts.css.inc"
#include "src/report/page/media.css.inc"
	0
};

/* The files make one module. Their order matters to what runs as it loads, such as data.js. */
static const unsigned char script[] = {
#include "src/report/page/format.js.inc"
#include "src/report/page/collections.js.inc"
#include "src/report/page/dom.js.inc"
#include "src/report/page/table.js.inc"
#include "src/report/page/ledger.js.inc"
#include "src/report/page/data.js.inc"
#include "src/report/page/figures.js.inc"
#include "src/report/page/chart.js.inc"
#include "src/report/page/paint.js.inc"
#include "src/report/page/timeline.js.inc"
#include "src/report/page/bytemap.js.inc"
#include "src/report/page/notes.js.inc"
#include "src/report/page/breakdown.js.inc"
#include "src/report/page/comparison.js.inc"
#include "src/report/page/trends.js.inc"
#include "src/report/page/overview.js.inc"
#include "src/report/page/requests.js.inc"
#include "src/report/page/run.js.inc"
#include "src/report/page/main.js.inc"
	0
};
/* clang-format on */

struct hash {
	unsigned char base64[(SHA256_DIGEST_LENGTH + 2) / 3 * 4 + 1];
};

/* By which the Content-Security-Policy allows this script and this style, and no other. */
static struct hash hash_of(const unsigned char *text)
{
	struct hash hash;
	unsigned char digest[SHA256_DIGEST_LENGTH];
	SHA256(text, strlen((const char *)text), digest);
	EVP_EncodeBlock(hash.base64, digest, sizeof digest);
	return hash;
}

/* One pass over the template alone, so that no data is ever taken for a placeholder. */
static void fill_template(struct buffer *html, const char *outline, const char *details)
{
	struct hash style_hash = hash_of(style), script_hash = hash_of(script);
	const struct {
		const char *placeholder;
		const void *text;
	} parts[] = {
		{ "@STYLE_HASH@", style_hash.base64 },
		{ "@SCRIPT_HASH@", script_hash.base64 },
		{ "@STYLE@", style },
		{ "@OUTLINE@", outline },
		{ "@DETAILS@", details },
		{ "@SCRIPT@", script },
	};
	for (const char *at = (const char *)template; *at;) {
		size_t i = 0;
		while (i < ARRAY_LENGTH(parts) && !text_starts_with(at, parts[i].placeholder))
			i++;
		if (i == ARRAY_LENGTH(parts)) {
			buffer_add_char(html, *at++);
			continue;
		}
		buffer_add_text(html, parts[i].text);
		at += strlen(parts[i].placeholder);
	}
}

int page_make(struct page *page, const struct scope *scope, struct error *err)
{
	scoped_buffer struct buffer outline = { 0 };
	scoped_buffer struct buffer details = { 0 };
	*page = (struct page){ 0 };
	emit_open(&outline, NULL, '{');
	if (outline_emit(&outline, scope, err) < 0 ||
	    details_emit(&details, scope, &page->runs_left_out, err) < 0)
		return -1;
	emit_text(&outline, "version", PACKAGE_VERSION);
	emit_number(&outline, "most_detailed_runs", MOST_DETAILED_RUNS);
	emit_number(&outline, "most_detail_bytes", MOST_DETAIL_BYTES);
	emit_close(&outline, '}');

	fill_template(&page->html, buffer_text(&outline), buffer_text(&details));
	return 0;
}
