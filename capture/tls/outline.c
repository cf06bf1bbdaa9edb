#include "capture/tls/outline.h"

#define LONGEST_FINISHED_BYTES 112 /* In TLS 1.2, with CBC and SHA-384. */
#define LONGEST_TICKET_BYTES 1000
#define ALERT_BYTES 19
#define PADDED_ALERT_BYTES 35 /* Java adds 16 bytes to each record. */

/* For captures that cut the hellos short. TLS 1.3 encrypts all that follows them. */
static uint16_t version_by_shape(const struct tls_outline *outline, const struct tls_record *record)
{
	if (record->body.side != CLIENT || !outline->spoke[SERVER] || record->is_guess)
		return 0;
	if (record->type == TLS_DATA)
		return TLS_1_3;
	/* After a change of cipher, a long one is the hello that answers a HelloRetryRequest. */
	bool is_second_hello =
		outline->changed_cipher[CLIENT] && record->body.length > LONGEST_FINISHED_BYTES;
	return record->type == TLS_HANDSHAKE && !is_second_hello ? TLS_1_2 : 0;
}

bool tls_is_alert_sized(const struct tls_record *record)
{
	return record->body.length == ALERT_BYTES || record->body.length == PADDED_ALERT_BYTES;
}

static enum tls_role role_in_tls13(struct tls_outline *outline, const struct tls_record *record)
{
	if (record->type != TLS_DATA)
		return TLS_IN_CLEAR;
	if (!outline->established) {
		outline->established = record->body.side == CLIENT && outline->spoke[SERVER];
		return TLS_SEALED;
	}
	return tls_is_alert_sized(record) ? TLS_SEALED : TLS_SEALED_DATA;
}

static enum tls_role role_in_tls12(struct tls_outline *outline, const struct tls_record *record)
{
	enum side side = record->body.side;
	if (record->type != TLS_DATA && !outline->changed_cipher[side])
		return TLS_IN_CLEAR;
	outline->established |= record->type == TLS_DATA || (outline->changed_cipher[CLIENT] &&
							     outline->changed_cipher[SERVER]);
	return record->type == TLS_DATA ? TLS_SEALED_DATA : TLS_SEALED;
}

enum tls_role tls_outline_add(struct tls_outline *outline, const struct tls_record *record)
{
	enum side side = record->body.side;
	if (!outline->version && !outline->established)
		outline->version = version_by_shape(outline, record);
	bool like_tls13 = outline->version ? outline->version == TLS_1_3 : !outline->established;
	enum tls_role role =
		like_tls13 ? role_in_tls13(outline, record) : role_in_tls12(outline, record);
	outline->spoke[side] = true;
	outline->changed_cipher[side] |= record->type == TLS_CHANGE_CIPHER;
	return role;
}

/* OpenSSL sends two, which may land in the middle of a first upload and seem to answer it. */
bool tls_are_tickets(const struct tls_record *first, const struct tls_record *second)
{
	return first->body.length == second->body.length &&
	       first->body.length < LONGEST_TICKET_BYTES;
}
