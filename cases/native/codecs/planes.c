#include "cases/native/codecs/planes.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "cases/native/array/pages.h"

#define UNROLLED _Pragma("GCC unroll 8")

/* With a constant size, the compiler turns these loops into vector shuffles. */
#define EACH_BYTE(size, statement)                                               \
	for (size_t i = 0; i < count; i++) {                                     \
		UNROLLED for (size_t byte = 0; byte < (size); byte++) statement; \
	}
#define BY_SIZE(macro)                                                        \
	if (item_bytes == 2)                                                  \
	macro(2) else if (item_bytes == 4) macro(4) else if (item_bytes == 8) \
		macro(8) else macro(item_bytes)
#define SPLIT(size) EACH_BYTE(size, planes[byte * count + i] = items[i * (size) + byte])
#define JOIN(size) EACH_BYTE(size, items[i * (size) + byte] = planes[byte * count + i])

VECTORISED void split_bytes(uint8_t *restrict planes, const uint8_t *restrict items, size_t count,
			    size_t item_bytes){ BY_SIZE(SPLIT) }

VECTORISED void join_bytes(uint8_t *restrict items, const uint8_t *restrict planes, size_t count,
			   size_t item_bytes)
{
	BY_SIZE(JOIN)
}

/* Mirrors a square of 8 by 8 bits in its diagonal, by swapping ever larger corners. */
static inline uint64_t transpose_bits(uint64_t square)
{
	static const uint64_t corners[] = { 0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0xf0f0f0f0 };
	for (int round = 0; round < 3; round++) {
		uint64_t moved = (square ^ square >> (7 << round)) & corners[round];
		square ^= moved ^ moved << (7 << round);
	}
	return square;
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

/* Each of the two returns how many columns (groups of 8 bytes) it did. */
AVX2 static size_t split_bits_avx2(uint8_t *planes, const uint8_t *bytes, size_t columns)
{
	size_t column = 0;
	for (; column + 4 <= columns; column += 4) {
		__m256i run = _mm256_loadu_si256((const void *)(bytes + 8 * column));
		UNROLLED for (size_t bit = 0; bit < 8; bit++)
		{
			int tops = _mm256_movemask_epi8(run);
			memcpy(planes + (7 - bit) * columns + column, &tops, sizeof tops);
			run = _mm256_add_epi8(run, run);
		}
	}
	return column;
}

/* transpose_bits for 32 squares at once: square n is byte n of each of the 8 rows. */
AVX2 static inline void transpose_rows(__m256i *rows)
{
	static const char corners[] = { 0x55, 0x33, 0x0f };
	UNROLLED for (int round = 0; round < 3; round++)
	{
		int reach = 1 << round;
		UNROLLED for (int i = 0; i < 8; i++)
		{
			if (i & reach)
				continue;
			__m256i moved = (_mm256_srli_epi64(rows[i], reach) ^ rows[i + reach]) &
					_mm256_set1_epi8(corners[round]);
			rows[i + reach] ^= moved;
			rows[i] ^= _mm256_slli_epi64(moved, reach);
		}
	}
}

/* Three perfect shuffles bring byte n of all 8 rows together, within each half of a vector. */
AVX2 static inline void interleave_rows(__m256i *rows)
{
	UNROLLED for (int round = 0; round < 3; round++)
	{
		__m256i mixed[8];
		UNROLLED for (int i = 0; i < 4; i++)
		{
			mixed[2 * i] = _mm256_unpacklo_epi8(rows[i], rows[i + 4]);
			mixed[2 * i + 1] = _mm256_unpackhi_epi8(rows[i], rows[i + 4]);
		}
		UNROLLED for (int i = 0; i < 8; i++) rows[i] = mixed[i];
	}
}

AVX2 static size_t join_bits_avx2(uint8_t *bytes, const uint8_t *planes, size_t columns)
{
	size_t column = 0;
	for (; column + 32 <= columns; column += 32) {
		__m256i rows[8], *out = (void *)(bytes + 8 * column);
		UNROLLED for (size_t bit = 0; bit < 8; bit++) rows[bit] =
			_mm256_loadu_si256((const void *)(planes + bit * columns + column));
		transpose_rows(rows);
		interleave_rows(rows);
		UNROLLED for (size_t i = 0; i < 4; i++)
		{
			__m256i even = rows[2 * i], odd = rows[2 * i + 1];
			_mm256_storeu_si256(out + i, _mm256_permute2x128_si256(even, odd, 0x20));
			_mm256_storeu_si256(out + 4 + i,
					    _mm256_permute2x128_si256(even, odd, 0x31));
		}
	}
	return column;
}
#endif

void split_bits(uint8_t *planes, const uint8_t *bytes, size_t count)
{
	size_t columns = count / 8, column = 0;
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		column = split_bits_avx2(planes, bytes, columns);
#endif
	for (; column < columns; column++) {
		uint64_t square;
		memcpy(&square, bytes + 8 * column, sizeof square);
		square = transpose_bits(square);
		for (size_t bit = 0; bit < 8; bit++)
			planes[bit * columns + column] = (uint8_t)(square >> 8 * bit);
	}
}

void join_bits(uint8_t *bytes, const uint8_t *planes, size_t count)
{
	size_t columns = count / 8, column = 0;
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		column = join_bits_avx2(bytes, planes, columns);
#endif
	for (; column < columns; column++) {
		uint64_t square = 0;
		for (size_t bit = 0; bit < 8; bit++)
			square |= (uint64_t)planes[bit * columns + column] << 8 * bit;
		square = transpose_bits(square);
		memcpy(bytes + 8 * column, &square, sizeof square);
	}
}
