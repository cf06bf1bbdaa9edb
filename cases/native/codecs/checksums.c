/* Codecs that append four bytes to a chunk: Zarr's CRC-32C and HDF5's Fletcher-32. */
#include <pthread.h>
#include <sys/param.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/text.h"
#include "cases/native/codecs/codec.h"

#define CHECKSUM_BYTES 4
#define CASTAGNOLI UINT32_C(0x82f63b78)
#define FLETCHER_RUN_WORDS 256 /* Their weighted sum still fits in 32 bits. */

extern const struct codec codec_crc32c;

static uint32_t crc_table[256];

static void fill_crc_table(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		crc_table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			crc_table[byte] =
				crc_table[byte] >> 1 ^ (crc_table[byte] & 1 ? CASTAGNOLI : 0);
	}
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static size_t crc_words(uint32_t *crc, const uint8_t *bytes,
							  size_t length)
{
	uint64_t state = *crc, word;
	size_t at = 0;
	for (; at + sizeof word <= length; at += sizeof word) {
		memcpy(&word, bytes + at, sizeof word);
		state = _mm_crc32_u64(state, word);
	}
	*crc = (uint32_t)state;
	return at;
}
#endif

static uint32_t crc32c(const uint8_t *bytes, size_t length)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint32_t crc = UINT32_MAX;
	size_t at = 0;
	pthread_once(&once, fill_crc_table);
#ifdef __x86_64__
	if (__builtin_cpu_supports("sse4.2"))
		at = crc_words(&crc, bytes, length);
#endif
	for (; at < length; at++)
		crc = crc >> 8 ^ crc_table[(crc ^ bytes[at]) & 0xff];
	return ~crc;
}

/* Modulo 65535 as HDF5 has it: only 0 gives 0. */
static inline uint64_t fold(uint64_t sum)
{
	return sum ? (sum - 1) % 65535 + 1 : 0;
}

VECTORISED static uint32_t fletcher32(const uint8_t *bytes, size_t length)
{
	uint64_t low = 0, high = 0;
	for (size_t words = length / 2; words;) {
		uint32_t count = (uint32_t)MIN(words, FLETCHER_RUN_WORDS), sum = 0, weighted = 0;
		for (uint32_t i = 0; i < count; i++, bytes += 2) {
			uint32_t word = (uint32_t)bytes[0] << 8 | bytes[1];
			sum += word;
			weighted += (count - i) * word;
		}
		high = fold(high + low * count + weighted);
		low = fold(low + sum);
		words -= count;
	}
	if (length % 2) {
		low = fold(low + ((uint64_t)*bytes << 8));
		high = fold(high + low);
	}
	return (uint32_t)(high << 16 | low);
}

static uint32_t checksum(const struct codec_step *step, const uint8_t *bytes, size_t length)
{
	return (step->codec == &codec_crc32c ? crc32c : fletcher32)(bytes, length);
}

static int configure_checksum(struct codec_step *step, const cJSON *configuration,
			      struct error *err)
{
	(void)step;
	if (text_equal(json_get_text(configuration, "location"), "start"))
		return error_input(err, "only a checksum at the end is supported");
	return 0;
}

static size_t bound_checksum(const struct codec_step *step, size_t plain_bytes)
{
	(void)step;
	return plain_bytes + CHECKSUM_BYTES;
}

static int decode_checksum(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	uint32_t stored;
	if (io->in_bytes < CHECKSUM_BYTES)
		return codec_corrupt(err);
	io->out_bytes = io->in_bytes - CHECKSUM_BYTES;
	memcpy(&stored, io->in + io->out_bytes, CHECKSUM_BYTES);
	if (stored != checksum(step, io->in, io->out_bytes))
		return error_input(err, "the checksum is wrong, so the data is corrupt");
	return 0;
}

static int encode_checksum(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	uint32_t sum = checksum(step, io->in, io->in_bytes);
	(void)err;
	memcpy(io->out, io->in, io->in_bytes);
	memcpy(io->out + io->in_bytes, &sum, CHECKSUM_BYTES);
	io->out_bytes = io->in_bytes + CHECKSUM_BYTES;
	return 0;
}

#define CHECKSUM                                                                       \
	.is_checksum = true, .configure = configure_checksum, .bound = bound_checksum, \
	.decode = decode_checksum, .encode = encode_checksum

const struct codec codec_crc32c = { "crc32c", CHECKSUM };
const struct codec codec_fletcher32 = { "fletcher32", 3, CHECKSUM };
