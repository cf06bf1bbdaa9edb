/* Replies that claim success but hold other bytes than were asked for. */
#include "insight/losses.h"
#include "insight/rules/rule.h"

#define HEADER_COLUMNS 60

static void describe(const struct access *access, struct buffer *message)
{
	const struct request *request = access->request;
	scoped_free char *asked =
		text_shorten(request->range ? request->range : "all", HEADER_COLUMNS);
	buffer_printf(message, "asked for %s of %s and got ", asked, short_name(access).text);
	if (request->http_status == 206 && access_is_encoded(access)) {
		buffer_printf(
			message,
			"a range of its %s-compressed form (Content-Encoding). Sizes and positions then differ from the file's, and some readers silently return too little. Fetch it whole, without a range, or have it served without that header.",
			request->content_encoding);
		return;
	}
	if (request->http_status == 206) {
		scoped_free char *came = text_shorten(request->content_range, HEADER_COLUMNS);
		buffer_printf(
			message,
			"%s, in a body of %s. The server, or a proxy or cache before it, mishandles ranges. Compare the result with a downloaded copy of the file.",
			came, format_bytes((double)access->bytes).text);
		return;
	}
	buffer_printf(message, "a web page of %s", format_bytes((double)access->bytes).text);
	if (!text_equal(request->url, access->name))
		buffer_printf(message, ", after a redirect to %s",
			      short_name(&(struct access){ .name = request->url }).text);
	buffer_add_text(
		message,
		". That is usually a log-in, error or rate-limit page. Open the address in a browser to see what it says.");
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_losses struct losses losses = { 0 };
	losses_gather(&losses, evidence, true);
	array_each(each, &losses)
		claim_cite(claim, *each);
	int64_t count = (int64_t)claim->cited.count;
	if (!count)
		return;
	buffer_printf(&claim->message, "%s%s request%s got other bytes than %s asked for. %s ",
		      evidence->result->exit_code == 0 ? "The result may be wrong: " : "",
		      format_count(count).text, plural(count), count > 1 ? "they" : "it",
		      count > 1 ? "The first" : "It");
	describe(claim->cited.items[0], &claim->message);
}

const struct rule rule_wrong_range = { "wrong-range", check, FINDING_SUSPECT_RESULT,
				       .explains = true };
