/* Records that OpenSSL has sealed in one piece, against skimming, which decrypts only their end. */
#include <openssl/evp.h>
#include <string.h>

#include "capture/tls/cipher.h"
#include "tests/unit.h"

#define TAG_BYTES 16
#define PADDING 0
#define LONGEST_BYTES 16384

static const uint16_t suites[] = { 0x1301, 0x1302, 0x1303 };

static struct tls_cipher start(uint16_t suite)
{
	struct tls_cipher cipher = { 0 };
	struct tls_hello hellos[2] = { [SERVER] = { .version = TLS_1_3, .suite = suite } };
	struct secret secrets[SECRET_KINDS] = {
		[SECRET_SERVER_TRAFFIC] = { "a made-up secret", suite == 0x1302 ? 48 : 32 }
	};
	assert_true(tls_cipher_start(&cipher, SERVER, hellos, secrets));
	return cipher;
}

/* The cipher's next record, with `length` bytes and then `last`. It lasts until the next call. */
static struct tls_record seal(const struct tls_cipher *cipher, size_t length, uint8_t last)
{
	static uint8_t bytes[TLS_MOST_BODY_BYTES];
	size_t whole = length + 1 + TAG_BYTES;
	uint8_t header[] = { TLS_DATA, 3, 3, (uint8_t)(whole >> 8), (uint8_t)whole }, nonce[12];
	int written;
	memset(bytes, TLS_DATA, length);
	bytes[length] = last;
	memcpy(nonce, cipher->iv, sizeof nonce);
	nonce[10] ^= (uint8_t)(cipher->sequence >> 8);
	nonce[11] ^= (uint8_t)cipher->sequence;
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	assert_true(
		EVP_CIPHER_CTX_copy(context, cipher->context) &&
		EVP_EncryptInit_ex2(context, NULL, NULL, nonce, NULL) &&
		EVP_EncryptUpdate(context, NULL, &written, header, sizeof header) &&
		EVP_EncryptUpdate(context, bytes, &written, bytes, (int)length + 1) &&
		EVP_EncryptFinal_ex(context, bytes, &written) &&
		EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_BYTES, bytes + length + 1));
	EVP_CIPHER_CTX_free(context);
	return (struct tls_record){ { SERVER, bytes, whole }, TLS_DATA };
}

TEST(data_is_skimmed_to_its_length_and_later_records_still_open)
{
	uint8_t plain[TLS_MOST_BODY_BYTES];
	for (size_t i = 0; i < ARRAY_LENGTH(suites); i++) {
		struct tls_cipher cipher = start(suites[i]);
		for (size_t length = 1; length <= LONGEST_BYTES; length += 1 + length / 50) {
			struct tls_record record = seal(&cipher, length, TLS_DATA);
			assert_true(tls_cipher_skim(&cipher, &record));
			assert_int_equal(record.body.length, length);
			assert_null(record.body.bytes);
			record = seal(&cipher, length, TLS_DATA);
			assert_true(tls_cipher_open(&cipher, &record, plain));
			if (length == 40)
				tls_cipher_update_key(&cipher);
		}
		tls_cipher_free(&cipher);
	}
}

TEST(padding_alerts_and_key_updates_are_left_to_be_opened)
{
	static const uint8_t lasts[] = { PADDING, TLS_ALERT, TLS_HANDSHAKE };
	uint8_t plain[TLS_MOST_BODY_BYTES];
	for (size_t i = 0; i < ARRAY_LENGTH(suites); i++) {
		struct tls_cipher cipher = start(suites[i]);
		for (size_t k = 0; k < ARRAY_LENGTH(lasts); k++) {
			struct tls_record record = seal(&cipher, 100, lasts[k]);
			assert_false(tls_cipher_skim(&cipher, &record));
			assert_true(tls_cipher_open(&cipher, &record, plain));
			assert_int_equal(record.body.length, lasts[k] == PADDING ? 99 : 100);
		}
		tls_cipher_free(&cipher);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(data_is_skimmed_to_its_length_and_later_records_still_open),
		cmocka_unit_test(padding_alerts_and_key_updates_are_left_to_be_opened),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
