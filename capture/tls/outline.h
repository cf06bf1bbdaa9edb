/* What the types and sizes of TLS records tell without any key: which of them carry HTTP. */
#pragma once

#include "capture/tls/record.h"

struct tls_outline {	  /* All zeros is the start of a connection. */
	uint16_t version; /* From the server's hello, or else from the handshake's shape; or 0. */
	bool spoke[2], changed_cipher[2];
	bool established; /* The client has sent its Finished message. */
};

enum tls_role {
	TLS_IN_CLEAR,
	TLS_SEALED,	 /* Encrypted, and by its looks not application data. */
	TLS_SEALED_DATA, /* Though in TLS 1.3 it may yet be a ticket. */
};

/* Takes every record, in order. */
enum tls_role tls_outline_add(struct tls_outline *outline, const struct tls_record *record);

/* Whether a record of TLS 1.3 has the size of an alert. */
bool tls_is_alert_sized(const struct tls_record *record);

/* Whether the first two records of data from a TLS 1.3 server look like its tickets. */
bool tls_are_tickets(const struct tls_record *first, const struct tls_record *second);
