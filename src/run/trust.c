#include "run/trust.h"

#include <fcntl.h>
#include <inttypes.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "base/ca_variables.h"
#include "base/files.h"
#include "base/install.h"
#include "base/map.h"
#include "base/text.h"

#define FILE_MAX_BYTES (16 << 20)
#define SYSTEM_FOLDER "/etc/ssl/certs"
#define JKS_MAGIC 0xfeedfeed
#define JKS_VERSION 2
#define JKS_TRUSTED_CERTIFICATE 2

struct authority {
	const char *file;
	struct buffer pem;
	const char *folder; /* For the files that we derive from it. */
};

/* Adds the authority to what was read of another file, in the form that some client wants. */
typedef void derive_fn(const struct authority *authority, struct buffer *content);

static void derive_bundle(const struct authority *authority, struct buffer *content)
{
	buffer_printf(content, "\n%s", buffer_text(&authority->pem));
}

static void derive_wgetrc(const struct authority *authority, struct buffer *content)
{
	buffer_printf(content, "\nca_certificate = %s\n", authority->file);
}

static void add_big_endian(struct buffer *out, uint64_t value, int bytes)
{
	while (bytes--)
		buffer_add_char(out, (char)(value >> 8 * bytes));
}

static void add_java_text(struct buffer *out, const char *text)
{
	add_big_endian(out, strlen(text), 2);
	buffer_add_text(out, text);
}

/* A JKS file: unlike PKCS #12, every Java reads its certificates without a password. */
static void derive_java_store(const struct authority *authority, struct buffer *content)
{
	scoped_buffer struct buffer entries = { 0 };
	uint32_t count = 0;
	derive_bundle(authority, content);
	BIO *in = BIO_new_mem_buf(content->data, (int)content->length);
	unsigned char *der;
	for (long bytes;
	     in && PEM_bytes_read_bio(&der, &bytes, NULL, PEM_STRING_X509, in, NULL, NULL);) {
		scoped_free char *alias = xasprintf("authority-%" PRIu32, ++count);
		add_big_endian(&entries, JKS_TRUSTED_CERTIFICATE, 4);
		add_java_text(&entries, alias);
		add_big_endian(&entries, 0, 8); /* The date of the entry. */
		add_java_text(&entries, "X.509");
		add_big_endian(&entries, (uint64_t)bytes, 4);
		buffer_add(&entries, der, (size_t)bytes);
		OPENSSL_free(der);
	}
	BIO_free(in);
	ERR_clear_error();

	buffer_set_length(content, 0);
	add_big_endian(content, JKS_MAGIC, 4);
	add_big_endian(content, JKS_VERSION, 4);
	add_big_endian(content, count, 4);
	buffer_add(content, entries.data, entries.length);
	buffer_add(content, (char[SHA_DIGEST_LENGTH]){ 0 },
		   SHA_DIGEST_LENGTH); /* Goes unchecked. */
}

/* Written once for each authority and base. NULL if it cannot be; the caller frees the path. */
static char *derived_file(const struct authority *authority, const char *base, const char *suffix,
			  derive_fn *derive)
{
	uint64_t hash = hash_bytes(base, strlen(base),
				   hash_bytes(authority->pem.data, authority->pem.length, 0));
	scoped_free char *path =
		xasprintf("%s/trust-%016" PRIx64 ".%s", authority->folder, hash, suffix);
	if (access(path, R_OK) == 0)
		return take(path);
	scoped_buffer struct buffer content = { 0 };
	read_file_at(AT_FDCWD, base, FILE_MAX_BYTES, &content); /* Without it, ours stands alone. */
	derive(authority, &content);
	if (workspace_write(path, content.data, content.length) == 0)
		return take(path);
	unlink(path);
	return NULL;
}

static void trust_in_wget(const struct authority *authority, struct strlist *environment)
{
	const char *own = strlist_get(environment, "WGETRC");
	const char *home = strlist_get(environment, "HOME");
	scoped_free char *base = own ? xstrdup(own) : xasprintf("%s/.wgetrc", text_or_empty(home));
	scoped_free char *path = derived_file(authority, base, "wgetrc", derive_wgetrc);
	if (path)
		strlist_set(environment, "WGETRC", path);
}

char *trust_authority(const char *ca_file, const struct workspace *workspace,
		      struct strlist *environment)
{
	scoped_buffer struct buffer pem = { 0 };
	read_file_at(AT_FDCWD, ca_file, FILE_MAX_BYTES, &pem);
	const struct authority authority = { ca_file, pem, workspace->folder };

	for (const struct ca_variable *variable = ca_variables; variable->name; variable++) {
		const char *base = strlist_get(environment, variable->name);
		if (!base && variable->fallback)
			base = strlist_get(environment, variable->fallback);
		/* Parsing the system's bundle takes tens of milliseconds of measured time. */
		if (!base || !*base)
			base = variable->is_only_trust
				       ? text_or_empty(install_system_certificates())
				       : "";
		scoped_free char *bundle =
			*base ? derived_file(&authority, base, "pem", derive_bundle) : NULL;
		strlist_set(environment, variable->name, bundle ? bundle : ca_file);
	}
	/* conda's OpenSSL has an empty folder of its own. */
	if (!strlist_get(environment, "SSL_CERT_DIR") && access(SYSTEM_FOLDER, X_OK) == 0)
		strlist_set(environment, "SSL_CERT_DIR", SYSTEM_FOLDER);
	trust_in_wget(&authority, environment);

	scoped_free char *store = derived_file(
		&authority, text_or_empty(install_system_certificates()), "jks", derive_java_store);
	if (!store)
		return NULL;
	/* JAVA_TOOL_OPTIONS has no escapes, but each kind of quote can hold the other. */
	scoped_free char *quoted = text_replace(store, "\"", "\"'\"'\"");
	return xasprintf("\"-Djavax.net.ssl.trustStore=%s\"", quoted);
}
