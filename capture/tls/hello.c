#include "capture/tls/hello.h"

#include <string.h>

#include "capture/parse/bounds.h"
#include "capture/parse/cursor.h"

#define MOST_HELLO_BYTES (128 * KIB)

enum { CLIENT_HELLO = 1, SERVER_HELLO = 2 };
enum {
	EXTENSION_SERVER_NAME = 0,
	EXTENSION_ALPN = 16,
	EXTENSION_ENCRYPT_THEN_MAC = 22,
	EXTENSION_EARLY_DATA = 42,
	EXTENSION_VERSIONS = 43,
};

static void read_server_name(struct tls_hello *hello, struct cursor in)
{
	cursor_take(&in, 3); /* The list's length, and the name's type. */
	struct cursor name = cursor_vector(&in, 2);
	if (name.left && name.left < sizeof hello->server_name)
		memcpy(hello->server_name, name.at, name.left);
}

static void read_alpn(struct tls_hello *hello, struct cursor in)
{
	for (struct cursor list = cursor_vector(&in, 2); list.left;) {
		struct cursor name = cursor_vector(&list, 1);
		hello->names_http2 |= name.left == 2 && memcmp(name.at, "h2", 2) == 0;
	}
}

static void read_extensions(struct tls_hello *hello, enum side side, struct cursor in)
{
	while (in.left) {
		uint32_t type = cursor_number(&in, 2);
		struct cursor body = cursor_vector(&in, 2);
		if (in.failed)
			return;
		if (type == EXTENSION_SERVER_NAME)
			read_server_name(hello, body);
		else if (type == EXTENSION_ALPN)
			read_alpn(hello, body);
		else if (type == EXTENSION_VERSIONS && side == SERVER)
			hello->version = (uint16_t)cursor_number(&body, 2);
		hello->encrypt_then_mac |= type == EXTENSION_ENCRYPT_THEN_MAC;
		hello->early_data |= type == EXTENSION_EARLY_DATA;
	}
}

static void read_hello(struct tls_hello *hello, enum side side, struct cursor in)
{
	uint16_t version = (uint16_t)cursor_number(&in, 2), suite = 0;
	const uint8_t *random = cursor_take(&in, TLS_RANDOM_BYTES);
	cursor_vector(&in, 1); /* The id to resume by. */
	if (side == CLIENT) {
		cursor_vector(&in, 2); /* Suites, and ways to compress. */
		cursor_vector(&in, 1);
	} else {
		suite = (uint16_t)cursor_number(&in, 2);
		cursor_take(&in, 1);
	}
	if (!random || in.failed)
		return;
	hello->valid = true;
	hello->version = version;
	hello->suite = suite;
	memcpy(hello->random, random, TLS_RANDOM_BYTES);
	read_extensions(hello, side, cursor_vector(&in, 2));
}

void tls_hello_feed(struct tls_hello *hello, const struct piece *record_body)
{
	if (hello->done)
		return;
	if (record_body->bytes && hello->message.length < MOST_HELLO_BYTES) {
		buffer_add(&hello->message, record_body->bytes, record_body->length);
		struct cursor in = { (const uint8_t *)hello->message.data, hello->message.length,
				     false };
		uint32_t type = cursor_number(&in, 1);
		struct cursor body = cursor_vector(&in, 3);
		if (body.failed)
			return;
		if (type == (record_body->side == CLIENT ? CLIENT_HELLO : SERVER_HELLO))
			read_hello(hello, record_body->side, body);
	}
	hello->done = true;
	buffer_free(&hello->message);
}
