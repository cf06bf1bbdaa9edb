#include "origin/tls.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include "base/files.h"

#define DAY_S 86400L
#define VALID_DAYS 365
#define MOST_CERTIFICATES 4096
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

struct extension {
	int nid;
	const char *value;
};

static void identity_free(struct identity *identity)
{
	EVP_PKEY_free(identity->key);
	X509_free(identity->certificate);
}

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
	X509V3_CTX context = { 0 };
	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	for (; extensions->value; extensions++) {
		X509_EXTENSION *made =
			X509V3_EXT_conf_nid(NULL, &context, extensions->nid, extensions->value);
		bool added = made && X509_add_ext(certificate, made, -1);
		X509_EXTENSION_free(made);
		if (!added)
			return false;
	}
	return true;
}

/* The serial number is in the name too, so that one bundle can hold the CAs of several origins. */
static bool name_certificate(X509 *certificate, const char *role)
{
	uint64_t serial;
	if (RAND_bytes((uint8_t *)&serial, sizeof serial) != 1)
		return false;
	serial = serial >> 2 | UINT64_C(1) << 62; /* Always the same length on the wire. */
	scoped_free char *name = xasprintf("netbench %s %016" PRIx64, role, serial);
	return ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
	       X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName,
					  MBSTRING_ASC, (const uint8_t *)name, -1, -1, 0);
}

/* `issuer` may be the identity itself. Makes a key unless it has one. */
static bool make_identity(struct identity *identity, const struct identity *issuer,
			  const char *role, const struct extension *extensions)
{
	identity->key = identity->key ?: EVP_EC_gen("P-256");
	X509 *made = identity->certificate = X509_new();
	return identity->key && made && X509_set_version(made, X509_VERSION_3) &&
	       name_certificate(made, role) &&
	       X509_set_issuer_name(made, X509_get_subject_name(issuer->certificate)) &&
	       X509_gmtime_adj(X509_getm_notBefore(made), -DAY_S) &&
	       X509_gmtime_adj(X509_getm_notAfter(made), VALID_DAYS * DAY_S) &&
	       X509_set_pubkey(made, identity->key) &&
	       add_extensions(made, issuer->certificate, extensions) &&
	       X509_sign(made, issuer->key, EVP_sha256());
}

static bool write_certificate(X509 *certificate, int fd)
{
	BIO *out = BIO_new(BIO_s_mem());
	char *text = NULL;
	long bytes = out && PEM_write_bio_X509(out, certificate) ? BIO_get_mem_data(out, &text) : 0;
	bool written = bytes > 0 && write_all(fd, text, (size_t)bytes) == 0;
	BIO_free(out);
	return written;
}

/* Strict verifiers, such as Python's since 3.13, insist on the key usage and the identifiers. */
static bool make_server(struct identity *server, const struct identity *ca, const char *names)
{
	const struct extension of_server[] = { { NID_basic_constraints, "critical,CA:FALSE" },
					       { NID_key_usage, "critical,digitalSignature" },
					       { NID_ext_key_usage, "serverAuth" },
					       { NID_subject_key_identifier, "hash" },
					       { NID_authority_key_identifier, "keyid:always" },
					       { NID_subject_alt_name, names },
					       { 0 } };
	return make_identity(server, ca, "origin", of_server);
}

static bool certify(struct tls *tls, const char *address, int ca_fd)
{
	scoped_free char *names = xasprintf("DNS:localhost,IP:127.0.0.1,IP:::1,IP:%s", address);
	const struct extension of_ca[] = { { NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
					   { NID_key_usage, "critical,keyCertSign" },
					   { NID_subject_key_identifier, "hash" },
					   { 0 } };
	return make_identity(&tls->ca, &tls->ca, "throw-away CA", of_ca) &&
	       make_server(&tls->server, &tls->ca, names) &&
	       SSL_CTX_use_certificate(tls->context, tls->server.certificate) &&
	       SSL_CTX_use_PrivateKey(tls->context, tls->server.key) &&
	       write_certificate(tls->ca.certificate, ca_fd);
}

static void forget_certificates(struct tls *tls)
{
	for (struct map_entry *each = NULL; (each = map_next(&tls->certificates, each));)
		X509_free(each->value);
	map_free(&tls->certificates);
}

/* NULL if the host is neither an address nor a plain name. */
static X509 *certificate_for(struct tls *tls, const char *host)
{
	struct identity server = { tls->server.key,
				   map_get(&tls->certificates, host, strlen(host)) };
	struct in6_addr address;
	bool is_address = inet_pton(AF_INET, host, &address) || inet_pton(AF_INET6, host, &address);
	if (server.certificate || (!is_address && host[strspn(host, HOST_CHARACTERS)]))
		return server.certificate;
	scoped_free char *name = xasprintf("%s:%s", is_address ? "IP" : "DNS", host);
	if (!make_server(&server, &tls->ca, name)) {
		X509_free(server.certificate);
		return NULL;
	}
	if (tls->certificates.count >= MOST_CERTIFICATES)
		forget_certificates(tls);
	return map_put(&tls->certificates, host, strlen(host))->value = server.certificate;
}

static int choose_certificate(SSL *session, void *tls)
{
	const char *host =
		SSL_get_servername(session, TLSEXT_NAMETYPE_host_name) ?: SSL_get_app_data(session);
	if (!host || !*host)
		return 1;
	X509 *certificate = certificate_for(tls, host);
	return certificate && SSL_use_certificate(session, certificate);
}

void tls_pose_as_any_host(struct tls *tls)
{
	SSL_CTX_set_cert_cb(tls->context, choose_certificate, tls);
}

/* One write a line, so that a reader never sees half a secret, nor two writers' mixed. */
static void log_secret(const SSL *session, const char *secret)
{
	int *fd = SSL_CTX_get_app_data(SSL_get_SSL_CTX(session));
	scoped_free char *line = xasprintf("%s\n", secret);
	if (*fd >= 0 && write_all(*fd, line, strlen(line)) < 0) {
		warn_user("cannot write the key log: %m; serving on without it");
		close_descriptor(fd);
	}
}

static int choose_protocol(SSL *session, const uint8_t **chosen, uint8_t *chosen_bytes,
			   const uint8_t *offered, unsigned offered_bytes, void *user)
{
	static const uint8_t ours[] = "\x08http/1.1";
	(void)session, (void)user;
	return SSL_select_next_proto((uint8_t **)chosen, chosen_bytes, ours, sizeof ours - 1,
				     offered, offered_bytes) == OPENSSL_NPN_NEGOTIATED
		       ? SSL_TLSEXT_ERR_OK
		       : SSL_TLSEXT_ERR_NOACK;
}

/* AES-128-GCM comes first because it is the cheapest for the origin, the reader and the capture. */
static bool configure(SSL_CTX *context, int *keylog_fd)
{
	SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_RENEGOTIATION |
					     SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
	SSL_CTX_set_read_ahead(context, 1);
	SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
	SSL_CTX_set_keylog_callback(context, log_secret);
	return SSL_CTX_set_app_data(context, keylog_fd) &&
	       SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) &&
	       SSL_CTX_set_cipher_list(context,
				       "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20") &&
	       SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:"
						 "TLS_CHACHA20_POLY1305_SHA256");
}

int tls_open(struct tls *tls, const char *address, int ca_fd, int *keylog_fd, struct error *err)
{
	tls->context = SSL_CTX_new(TLS_server_method());
	if (tls->context && configure(tls->context, keylog_fd) && certify(tls, address, ca_fd))
		return 0;
	const char *reason = ERR_reason_error_string(ERR_peek_error());
	return reason ? error_system(err, "cannot set up TLS: %s", reason)
		      : error_system(err, "cannot write the CA's certificate: %m");
}

void tls_close(struct tls *tls)
{
	SSL_CTX_free(tls->context);
	identity_free(&tls->ca);
	identity_free(&tls->server);
	forget_certificates(tls);
}
