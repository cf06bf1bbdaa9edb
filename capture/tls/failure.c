#include "capture/tls/failure.h"

#define FATAL 2 /* An alert's level. */

static const char *const alert_names[UINT8_MAX + 1] = {
	/* RFC 8446, 6 */
	[10] = "unexpected message",
	[20] = "bad record MAC",
	[22] = "record overflow",
	[40] = "handshake failure",
	[42] = "bad certificate",
	[43] = "unsupported certificate",
	[44] = "certificate revoked",
	[45] = "certificate expired",
	[46] = "certificate unknown",
	[47] = "illegal parameter",
	[48] = "unknown CA",
	[49] = "access denied",
	[50] = "decode error",
	[51] = "decrypt error",
	[70] = "protocol version",
	[71] = "insufficient security",
	[80] = "internal error",
	[109] = "missing extension",
	[112] = "unrecognized name",
	[116] = "certificate required",
	[120] = "no application protocol",
};

/* The first account is the cause, and any other its consequence. */
static void fail(const struct layer *layer, const char *detail)
{
	struct connection *row = layer_connection(layer);
	if (row->failure)
		return;
	row->failure = FAILURE_TLS;
	row->failure_detail = layer_keep(layer, text_slice(detail));
	row->handshake_s = NAN;
}

void tls_failure_by_alert(const struct layer *layer, const struct piece *alert)
{
	bool is_legible = alert->bytes && alert->length == 2;
	if (is_legible && alert->bytes[0] != FATAL)
		return;
	const char *sender = alert->side == CLIENT ? "client" : "server";
	const char *name = is_legible ? alert_names[alert->bytes[1]] : NULL;
	scoped_free char *detail =
		name	     ? xasprintf("the %s sent the alert '%s'", sender, name)
		: is_legible ? xasprintf("the %s sent alert %d", sender, alert->bytes[1])
			     : xasprintf("the %s rejected the certificate", sender);
	fail(layer, detail);
}

void tls_failure_by_end(const struct layer *layer, struct stream_end end, bool server_spoke)
{
	fail(layer, isnan(end.time_s)	  ? "it was still going on when the run ended"
		    : end.first == SERVER ? "the server closed the connection"
		    : server_spoke	  ? "the client closed the connection"
					  : "the client gave up waiting for the server");
}
