#include "capture/tls/cipher.h"

#include <endian.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <string.h>

#define TAG_BYTES 16
#define BLOCK_BYTES 16
#define CHACHA_BLOCK_BYTES 64
#define NONCE_BYTES 12
#define EXPLICIT_NONCE_BYTES 8

enum mode { GCM, CHACHA, CBC };

/* The key exchange makes no difference here, so each row lists all suites that protect alike. */
static const struct tls_suite {
	const EVP_CIPHER *(*cipher)(void);
	const char *digest;
	enum mode mode;
	size_t key_bytes, mac_bytes;
	uint16_t ids[8];
} suites[] = {
	/* clang-format off */
	{ EVP_aes_128_gcm, "SHA256", GCM, 16, 0, { 0x1301, 0xc02b, 0xc02f, 0x009c, 0x009e, 0x00a2 } },
	{ EVP_aes_256_gcm, "SHA384", GCM, 32, 0, { 0x1302, 0xc02c, 0xc030, 0x009d, 0x009f, 0x00a3 } },
	{ EVP_chacha20_poly1305, "SHA256", CHACHA, 32, 0, { 0x1303, 0xcca8, 0xcca9, 0xccaa } },
	{ EVP_aes_128_cbc, "SHA256", CBC, 16, 20, { 0xc009, 0xc013, 0x002f, 0x0032, 0x0033 } },
	{ EVP_aes_256_cbc, "SHA256", CBC, 32, 20, { 0xc00a, 0xc014, 0x0035, 0x0038, 0x0039 } },
	{ EVP_aes_128_cbc, "SHA256", CBC, 16, 32, { 0xc023, 0xc027, 0x003c, 0x0040, 0x0067 } },
	{ EVP_aes_256_cbc, "SHA256", CBC, 32, 32, { 0x003d, 0x006a, 0x006b } },
	{ EVP_aes_256_cbc, "SHA384", CBC, 32, 48, { 0xc024, 0xc028 } },
	/* clang-format on */
};

static const struct tls_suite *find_suite(const struct tls_hello *server)
{
	bool is_tls13_suite = server->suite >> 8 == 0x13;
	if (server->version != (is_tls13_suite ? TLS_1_3 : TLS_1_2))
		return NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(suites); i++)
		for (const uint16_t *id = suites[i].ids; *id; id++)
			if (*id == server->suite)
				return &suites[i];
	return NULL;
}

bool tls_can_decrypt(const struct tls_hello *server)
{
	return find_suite(server) != NULL;
}

static size_t overhead_of(const struct tls_suite *suite, bool is_tls13)
{
	if (is_tls13)
		return TAG_BYTES + 1;
	if (!suite || suite->mode == GCM)
		return EXPLICIT_NONCE_BYTES + TAG_BYTES;
	return suite->mode == CHACHA ? TAG_BYTES : BLOCK_BYTES + suite->mac_bytes + BLOCK_BYTES / 2;
}

size_t tls_overhead_bytes(const struct tls_hello *server, bool is_tls13)
{
	return overhead_of(find_suite(server), is_tls13);
}

static bool derive(const char *function, const OSSL_PARAM *params, uint8_t *out, size_t length)
{
	EVP_KDF *kdf = EVP_KDF_fetch(NULL, function, NULL);
	EVP_KDF_CTX *context = EVP_KDF_CTX_new(kdf);
	bool derived = context && EVP_KDF_derive(context, out, length, params) > 0;
	EVP_KDF_CTX_free(context);
	EVP_KDF_free(kdf);
	return derived;
}

/* HKDF-Expand-Label (RFC 8446, 7.1), with no context. */
static bool expand_label(struct tls_cipher *cipher, const char *label, uint8_t *out, size_t length)
{
	int mode = EVP_KDF_HKDF_MODE_EXPAND_ONLY;
	char info[32] = { 0, (char)length, (char)strlen(label) };
	char *end = stpcpy(info + 3, label);
	const OSSL_PARAM params[] = {
		OSSL_PARAM_construct_int(OSSL_KDF_PARAM_MODE, &mode),
		OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST,
						 (char *)cipher->suite->digest, 0),
		OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, cipher->secret.bytes,
						  cipher->secret.length),
		OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, info,
						  (size_t)(end - info) + 1),
		OSSL_PARAM_END,
	};
	return derive(OSSL_KDF_NAME_HKDF, params, out, length);
}

static bool set_key(struct tls_cipher *cipher, const uint8_t *key)
{
	if (!cipher->context)
		cipher->context = EVP_CIPHER_CTX_new();
	cipher->sequence = 0;
	EVP_CIPHER_CTX_free(take(cipher->key_stream));
	return cipher->context &&
	       EVP_DecryptInit_ex2(cipher->context, cipher->suite->cipher(), key, NULL, NULL) &&
	       (cipher->suite->mode != CBC || EVP_CIPHER_CTX_set_padding(cipher->context, 0));
}

static bool derive_tls13_key(struct tls_cipher *cipher, uint8_t *key)
{
	return expand_label(cipher, "tls13 key", key, cipher->suite->key_bytes);
}

static bool start_tls13(struct tls_cipher *cipher)
{
	uint8_t key[32];
	return derive_tls13_key(cipher, key) &&
	       expand_label(cipher, "tls13 iv", cipher->iv, NONCE_BYTES) && set_key(cipher, key);
}

/* The key block holds both MAC keys, both keys, then both IVs (RFC 5246, 6.3). */
static bool start_tls12(struct tls_cipher *cipher, enum side side, const struct tls_hello hellos[2])
{
	static const char label[] = "key expansion";
	const struct tls_suite *suite = cipher->suite;
	uint8_t seed[sizeof label - 1 + 2 * (size_t)TLS_RANDOM_BYTES];
	uint8_t block[2 * (48 + 32 + NONCE_BYTES)];
	uint8_t *randoms = mempcpy(seed, label, sizeof label - 1);
	memcpy(randoms, hellos[SERVER].random, TLS_RANDOM_BYTES);
	memcpy(randoms + TLS_RANDOM_BYTES, hellos[CLIENT].random, TLS_RANDOM_BYTES);
	const OSSL_PARAM params[] = {
		OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, (char *)suite->digest, 0),
		OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_SECRET, cipher->secret.bytes,
						  cipher->secret.length),
		OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_SEED, seed, sizeof seed),
		OSSL_PARAM_END,
	};
	if (!derive(OSSL_KDF_NAME_TLS1_PRF, params, block, sizeof block))
		return false;
	size_t iv_bytes = NONCE_BYTES - (suite->mode == GCM ? EXPLICIT_NONCE_BYTES : 0);
	const uint8_t *keys = block + 2 * suite->mac_bytes;
	memcpy(cipher->iv, keys + 2 * suite->key_bytes + side * iv_bytes, iv_bytes);
	return set_key(cipher, keys + side * suite->key_bytes);
}

bool tls_cipher_start(struct tls_cipher *cipher, enum side side, const struct tls_hello hellos[2],
		      const struct secret *secrets)
{
	cipher->suite = find_suite(&hellos[SERVER]);
	cipher->is_tls13 = hellos[SERVER].version == TLS_1_3;
	cipher->encrypt_then_mac = hellos[SERVER].encrypt_then_mac;
	cipher->secret = secrets[cipher->is_tls13 ? SECRET_CLIENT_TRAFFIC + side : SECRET_MASTER];
	if (cipher->suite && cipher->secret.length &&
	    (cipher->is_tls13 ? start_tls13(cipher) : start_tls12(cipher, side, hellos)))
		return true;
	tls_cipher_free(cipher);
	return false;
}

void tls_cipher_update_key(struct tls_cipher *cipher)
{
	struct secret next = { .length = cipher->secret.length };
	bool derived = expand_label(cipher, "tls13 traffic upd", next.bytes, next.length);
	cipher->secret = next;
	if (!derived || !start_tls13(cipher))
		tls_cipher_free(cipher);
}

static void make_nonce(const struct tls_cipher *cipher, uint8_t nonce[NONCE_BYTES])
{
	memcpy(nonce, cipher->iv, NONCE_BYTES);
	for (int i = 0; i < 8; i++)
		nonce[NONCE_BYTES - 1 - i] ^= (uint8_t)(cipher->sequence >> 8 * i);
}

static bool open_aead(struct tls_cipher *cipher, uint8_t type, struct piece *body, uint8_t *out)
{
	uint64_t sequence = htobe64(cipher->sequence);
	uint8_t nonce[NONCE_BYTES], header[8 + TLS_HEADER_BYTES];
	memcpy(header, &sequence, 8);
	bool is_explicit = !cipher->is_tls13 && cipher->suite->mode == GCM;
	if (body->length < TAG_BYTES + (is_explicit ? (size_t)EXPLICIT_NONCE_BYTES : 0))
		return false;
	make_nonce(cipher, nonce);
	if (is_explicit)
		memcpy(nonce + NONCE_BYTES - EXPLICIT_NONCE_BYTES, body->bytes,
		       EXPLICIT_NONCE_BYTES);
	piece_skip(body, is_explicit ? EXPLICIT_NONCE_BYTES : 0);

	/* TLS 1.3 authenticates the record's header; 1.2 the count, and the plaintext's header. */
	size_t stated = cipher->is_tls13 ? body->length : body->length - TAG_BYTES;
	memcpy(header + 8, (uint8_t[]){ type, 3, 3, (uint8_t)(stated >> 8), (uint8_t)stated }, 5);
	int skipped = cipher->is_tls13 ? 8 : 0, written;
	body->length -= TAG_BYTES;
	EVP_CIPHER_CTX *context = cipher->context;
	return EVP_DecryptInit_ex2(context, NULL, NULL, nonce, NULL) &&
	       EVP_DecryptUpdate(context, NULL, &written, header + skipped,
				 (int)sizeof header - skipped) &&
	       EVP_DecryptUpdate(context, out, &written, body->bytes, (int)body->length) &&
	       EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG_BYTES,
				   (void *)(body->bytes + body->length)) &&
	       EVP_DecryptFinal_ex(context, out, &written);
}

/*
 * The MAC would cost more than the cipher, and the receiver checks it anyway. A wrong key shows in
 * the padding, and in the first record, which must be a Finished message.
 */
static bool open_cbc(struct tls_cipher *cipher, struct piece *body, uint8_t *out)
{
	size_t outer_mac_bytes = cipher->encrypt_then_mac ? cipher->suite->mac_bytes : 0;
	size_t inner_mac_bytes = cipher->suite->mac_bytes - outer_mac_bytes;
	if (body->length < 2 * (size_t)BLOCK_BYTES + outer_mac_bytes)
		return false;
	size_t length = body->length - BLOCK_BYTES - outer_mac_bytes;
	int written;
	if (length % BLOCK_BYTES ||
	    !EVP_DecryptInit_ex2(cipher->context, NULL, NULL, body->bytes, NULL) ||
	    !EVP_DecryptUpdate(cipher->context, out, &written, body->bytes + BLOCK_BYTES,
			       (int)length))
		return false;
	size_t padding_bytes = (size_t)out[length - 1] + 1;
	if (padding_bytes + inner_mac_bytes > length)
		return false;
	for (size_t i = length - padding_bytes; i < length; i++)
		if (out[i] != out[length - 1])
			return false;
	body->length = length - padding_bytes - inner_mac_bytes;
	return cipher->sequence || memcmp(out, "\x14\0\0\x0c", 4) == 0;
}

bool tls_cipher_open(struct tls_cipher *cipher, struct tls_record *record,
		     uint8_t out[TLS_MOST_BODY_BYTES])
{
	struct piece body = record->body;
	if (!cipher->context || !body.bytes ||
	    !(cipher->suite->mode == CBC ? open_cbc(cipher, &body, out)
					 : open_aead(cipher, record->type, &body, out)))
		return false;
	if (cipher->is_tls13) { /* The true type follows the content, and zeros may follow it. */
		record->type = 0;
		while (body.length && !record->type)
			record->type = out[--body.length];
	}
	body.bytes = out;
	record->body = body;
	cipher->sequence++;
	return true;
}

static bool start_key_stream(struct tls_cipher *cipher)
{
	const struct tls_suite *suite = cipher->suite;
	const EVP_CIPHER *stream = suite->mode == CHACHA    ? EVP_chacha20()
				   : suite->key_bytes == 16 ? EVP_aes_128_ctr()
							    : EVP_aes_256_ctr();
	uint8_t key[32];
	cipher->key_stream = EVP_CIPHER_CTX_new();
	if (cipher->key_stream && derive_tls13_key(cipher, key) &&
	    EVP_DecryptInit_ex2(cipher->key_stream, stream, key, NULL, NULL))
		return true;
	EVP_CIPHER_CTX_free(take(cipher->key_stream));
	return false;
}

/*
 * TLS 1.3's ciphers encrypt each block by its number, so one can be decrypted alone. GCM counts
 * from 2, after the nonce (NIST SP 800-38D, 7.1), and ChaCha20 from 1, before it (RFC 8439, 2.8).
 */
static int decrypt_byte(struct tls_cipher *cipher, const uint8_t *bytes, size_t index)
{
	bool is_gcm = cipher->suite->mode == GCM;
	size_t block_bytes = is_gcm ? BLOCK_BYTES : CHACHA_BLOCK_BYTES, place = index % block_bytes;
	uint32_t block = (uint32_t)(index / block_bytes);
	uint32_t counter = is_gcm ? htobe32(block + 2) : htole32(block + 1);
	uint8_t start[NONCE_BYTES + sizeof counter], plain[CHACHA_BLOCK_BYTES];
	int written;
	make_nonce(cipher, start + (is_gcm ? 0 : sizeof counter));
	memcpy(start + (is_gcm ? NONCE_BYTES : 0), &counter, sizeof counter);
	bool decrypted = (cipher->key_stream || start_key_stream(cipher)) &&
			 EVP_DecryptInit_ex2(cipher->key_stream, NULL, NULL, start, NULL) &&
			 EVP_DecryptUpdate(cipher->key_stream, plain, &written,
					   bytes + index - place, (int)place + 1);
	return decrypted ? plain[place] : -1;
}

bool tls_cipher_skim(struct tls_cipher *cipher, struct tls_record *record)
{
	struct piece *body = &record->body;
	if (!cipher->context || !body->bytes || cipher->suite->mode == CBC ||
	    record->type != TLS_DATA)
		return false;
	size_t overhead_bytes = overhead_of(cipher->suite, cipher->is_tls13);
	if (body->length <= overhead_bytes ||
	    (cipher->is_tls13 &&
	     decrypt_byte(cipher, body->bytes, body->length - overhead_bytes) != TLS_DATA))
		return false;
	body->bytes = NULL;
	body->length -= overhead_bytes;
	cipher->sequence++;
	return true;
}

void tls_cipher_free(struct tls_cipher *cipher)
{
	EVP_CIPHER_CTX_free(cipher->key_stream);
	EVP_CIPHER_CTX_free(cipher->context);
	explicit_bzero(cipher, sizeof *cipher);
}
