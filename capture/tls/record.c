#include "capture/tls/record.h"

#include <string.h>

#include "capture/parse/cursor.h"

static size_t stated_length(const uint8_t *header)
{
	return (size_t)header[3] << 8 | header[4];
}

bool tls_starts_record(const uint8_t *bytes, size_t length)
{
	return length >= 3 && bytes[0] >= TLS_CHANGE_CIPHER && bytes[0] <= TLS_HEARTBEAT &&
	       bytes[1] == 3 && bytes[2] <= 4 &&
	       (length < TLS_HEADER_BYTES || stated_length(bytes) <= TLS_MOST_BODY_BYTES);
}

/* Senders mostly start a segment with a record, so a later piece will show the way again. */
static bool guess_record(struct tls_splitter *splitter, struct piece *in, struct tls_record *record)
{
	*record = (struct tls_record){ *in, splitter->last_type ? splitter->last_type : TLS_DATA,
				       true };
	record->body.bytes = NULL;
	record->body.length -= smaller(in->length, TLS_HEADER_BYTES - splitter->header_bytes);
	splitter->is_adrift = true;
	splitter->header_bytes = 0;
	piece_skip(in, in->length);
	return true;
}

/* False if what comes is no header. */
static bool read_header(struct tls_splitter *splitter, struct piece *in)
{
	if (!in->bytes || (splitter->is_adrift && !tls_starts_record(in->bytes, in->length)))
		return false;
	if (!splitter->header_bytes) {
		splitter->first_s = in->first_s;
		splitter->body_bytes = 0;
		splitter->has_unseen = splitter->is_adrift = false;
		buffer_set_length(&splitter->body, 0);
	}
	size_t length = smaller(in->length, TLS_HEADER_BYTES - splitter->header_bytes);
	memcpy(splitter->header + splitter->header_bytes, in->bytes, length);
	splitter->header_bytes += length;
	piece_skip(in, length);
	return splitter->header_bytes < TLS_HEADER_BYTES ||
	       tls_starts_record(splitter->header, TLS_HEADER_BYTES);
}

bool tls_split(struct tls_splitter *splitter, struct piece *in, struct tls_record *record)
{
	if (!in->length)
		return false;
	if (splitter->header_bytes < TLS_HEADER_BYTES && !read_header(splitter, in))
		return guess_record(splitter, in, record);
	if (splitter->header_bytes < TLS_HEADER_BYTES)
		return false;

	size_t whole_bytes = stated_length(splitter->header);
	size_t length = smaller(in->length, whole_bytes - splitter->body_bytes);
	const uint8_t *body = in->bytes;
	splitter->has_unseen |= !in->bytes;
	if (length < whole_bytes && !splitter->has_unseen) {
		buffer_add(&splitter->body, in->bytes, length);
		body = (const uint8_t *)splitter->body.data;
	}
	splitter->body_bytes += length;
	piece_skip(in, length);
	if (splitter->body_bytes < whole_bytes)
		return false;

	splitter->header_bytes = 0;
	splitter->last_type = splitter->header[0];
	*record = (struct tls_record){ { in->side, splitter->has_unseen ? NULL : body, whole_bytes,
					 splitter->first_s, in->last_s, in->unread_s },
				       splitter->header[0],
				       false };
	return true;
}
