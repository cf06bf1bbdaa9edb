/* Integer arithmetic throughout, so that every machine makes the same values. */
#include "cases/native/generate/values.h"

#include <sys/param.h>

#include "base/random.h"
#include "base/text.h"
#include "cases/native/array/pages.h"

#define BATCH 512

static const char *const kinds[] = { "waves", "counts", "random" };

int values_init(struct values *values, const char *kind, int64_t seed, struct dtype dtype,
		const struct shape *shape, struct error *err)
{
	struct suggestion near = { .word = kind };
	*values = (struct values){ VALUES_WAVES, random_mix((uint64_t)seed + 1), dtype, *shape };
	if (!strchr("biufc", dtype.kind))
		return error_input(err, "dtype: only numbers are generated, not %s",
				   dtype_name(dtype).text);
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		values->kind = i;
		if (!kind || text_equal(kind, kinds[i]))
			return 0;
		suggestion_offer(&near, kinds[i]);
	}
	return error_input(err, "values: unknown kind '%s'; %s", kind,
			   suggestion_hint(&near, "", "use waves, counts or random").text);
}

static inline uint32_t scramble(uint32_t x)
{
	x = (x ^ x >> 16) * UINT32_C(0x7feb352d);
	x = (x ^ x >> 15) * UINT32_C(0x846ca68b);
	return x ^ x >> 16;
}

/* Two parabolas: near enough a sine of period 65536, within ±16384. */
static inline int32_t wave(uint32_t phase)
{
	int32_t x = (int32_t)(phase & 0xffff) - 32768;
	return x * (32768 - (x < 0 ? -x : x)) / 16384;
}

struct row {
	uint32_t noise, phase;
};

static struct row describe_row(const struct values *values, const int64_t *index, int axes)
{
	uint64_t hash = values->seed;
	uint32_t phase = (uint32_t)values->seed;
	for (int axis = 0; axis < axes; axis++) {
		uint32_t at = (uint32_t)index[axis];
		hash = random_mix(hash + (uint64_t)index[axis] + 1);
		phase += at * (uint32_t)(90 + 50 * axis) +
			 (uint32_t)wave(at * 210 + phase / 64) / 4 * 4;
	}
	return (struct row){ (uint32_t)hash, phase };
}

/* Waves lie within ±32768; random samples use all 32 bits. */
VECTORISED static void make_samples(int kind, struct row row, uint32_t first, uint32_t count,
				    int32_t *samples)
{
	for (uint32_t i = 0; i < count; i++)
		samples[i] = (int32_t)scramble((first + i) * UINT32_C(0x9e3779b9) + row.noise);
	for (uint32_t i = 0; kind == VALUES_WAVES && i < count; i++)
		samples[i] = wave(row.phase + (first + i) * 410) +
			     wave(row.phase * 3 + (first + i) * 1730) / 4 + (samples[i] & 255) +
			     (samples[i] >> 8 & 255);
	for (uint32_t i = 0; kind == VALUES_COUNTS && i < count; i++) {
		uint32_t bits = (uint32_t)samples[i];
		samples[i] = (int32_t)(bits < 1 << 21 ? bits & 1023 : bits & bits >> 2 & 3);
	}
}

#define STORE(type, expression)                                    \
	for (uint32_t i = 0; i < count; i++) {                     \
		type word = (type)(expression);                    \
		memcpy(out + i * sizeof word, &word, sizeof word); \
	}

/* Any sample as a finite half-precision number. */
static inline uint16_t half_from(int32_t sample)
{
	uint32_t size = (sample < 0 ? 0 - (uint32_t)sample : (uint32_t)sample) & 0x7fff;
	return (uint16_t)((sample < 0 ? 0x8000 : 0) | (0x3000 + size / 4));
}

VECTORISED static void store_floats(size_t bytes, const int32_t *samples, uint32_t count,
				    bool scaled, uint8_t *out)
{
	float scale = scaled ? 0x1p-14F : 1;
	if (bytes == 2)
		STORE(uint16_t, half_from(samples[i]))
	if (bytes == 4)
		STORE(float, (float)samples[i] * scale)
	if (bytes == 8)
		STORE(double, (double)samples[i] * scale)
}

VECTORISED static void store_integers(struct dtype dtype, int kind, int32_t *samples,
				      uint32_t count, uint8_t *out)
{
	/* Like a converter's output, waves take up 10 bits, or 6 of a byte. */
	int32_t shift = dtype.bytes == 1 ? 10 : 6, bias = dtype.kind == 'i' ? 0 : 32768 >> shift;
	for (uint32_t i = 0; kind == VALUES_WAVES && i < count; i++)
		samples[i] = (samples[i] >> shift) + bias;
	if (dtype.kind == 'b')
		STORE(uint8_t, samples[i] & 1)
	else if (dtype.bytes == 1)
		STORE(uint8_t, samples[i])
	else if (dtype.bytes == 2)
		STORE(uint16_t, samples[i])
	else if (dtype.bytes == 4)
		STORE(uint32_t, samples[i])
	else if (kind == VALUES_RANDOM)
		STORE(uint64_t, random_mix((uint64_t)samples[i]))
	else
		STORE(int64_t, samples[i])
}

static void fill_row(const struct values *values, struct row row, int64_t first, int64_t count,
		     uint8_t *out)
{
	int64_t parts = values->dtype.kind == 'c' ? 2 : 1;
	size_t part_bytes = values->dtype.bytes / (size_t)parts;
	int32_t samples[BATCH];
	for (int64_t done = 0; done < count * parts; done += BATCH, out += BATCH * part_bytes) {
		uint32_t batch = (uint32_t)MIN(BATCH, count * parts - done);
		make_samples((int)values->kind, row, (uint32_t)(first * parts + done), batch,
			     samples);
		if (strchr("fc", values->dtype.kind))
			store_floats(part_bytes, samples, batch, values->kind != VALUES_COUNTS,
				     out);
		else
			store_integers(values->dtype, (int)values->kind, samples, batch, out);
	}
}

void values_fill(const struct values *values, const int64_t *origin, const struct shape *box,
		 uint8_t *out)
{
	struct shape rows = *box;
	int last = rows.rank = MAX(box->rank - 1, 0);
	int64_t width = box->rank ? box->size[last] : 1, first = box->rank ? origin[last] : 0;
	int64_t inside = box->rank ? MAX(MIN(width, values->shape.size[last] - first), 0) : 1;
	int64_t row_count = shape_bytes(&rows, 1), item = (int64_t)values->dtype.bytes;
	for (int64_t number = 0; number < row_count; number++, out += width * item) {
		int64_t index[MAX_RANK], count = inside;
		shape_unravel(&rows, number, index);
		for (int axis = 0; axis < last; axis++)
			if ((index[axis] += origin[axis]) >= values->shape.size[axis])
				count = 0;
		fill_row(values, describe_row(values, index, last), first, count, out);
		memset(out + count * item, 0, (size_t)((width - count) * item));
	}
}
