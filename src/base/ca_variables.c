#include "base/ca_variables.h"

#include <stddef.h>

const struct ca_variable ca_variables[] = {
	{ "AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE", true },
	{ "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", true },
	{ "TENSORSTORE_CA_BUNDLE", "SSL_CERT_FILE", true },
	{ "CURL_CA_BUNDLE", "SSL_CERT_FILE", false }, /* curl also looks in a built-in folder. */
	{ "SSL_CERT_FILE", NULL, false },	/* OpenSSL also looks in SSL_CERT_DIR, on demand. */
	{ "NODE_EXTRA_CA_CERTS", NULL, false }, /* Adds to Node's own. */
	{ NULL },
};
