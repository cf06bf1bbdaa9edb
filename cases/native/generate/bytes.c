/* One file of seeded bytes that do not compress. */
#include <string.h>
#include <sys/param.h>

#include "base/random.h"
#include "cases/native/generate/generator.h"

#define BLOCK_BYTES (1 << 20)

struct byte_file {
	const struct spec *spec;
	const char *path;
};

static int check_bytes(struct spec *spec, struct error *err)
{
	if (spec->size_bytes == SPEC_UNSET)
		return error_input(err, "it needs a 'size', such as \"16MiB\"");
	if (spec->size_bytes > MAX_ARRAY_BYTES)
		return error_input(err, "'size' exceeds the limit of 2^60 bytes");
	return 0;
}

static int64_t size_of_bytes(const struct spec *spec)
{
	return spec->size_bytes;
}

static int write_block(void *user, int64_t number, struct maker *maker, struct error *err)
{
	const struct byte_file *file = user;
	int64_t offset = number * BLOCK_BYTES;
	size_t length = (size_t)MIN(BLOCK_BYTES, file->spec->size_bytes - offset);
	uint64_t state = random_mix(random_mix((uint64_t)file->spec->seed) + (uint64_t)number);
	if (pages_reserve(&maker->plain, BLOCK_BYTES, 0, err) < 0)
		return -1;
	for (size_t at = 0; at < length; at += sizeof state) {
		uint64_t word = random_next(&state);
		memcpy(maker->plain.data + at, &word, sizeof word);
	}
	return write_file_at(file->path, offset, (struct bytes){ maker->plain.data, length }, err);
}

static int write_bytes(const struct spec *spec, const char *path, const char *label,
		       struct error *err)
{
	int64_t blocks = MAX(howmany(spec->size_bytes, BLOCK_BYTES), 1);
	return make_in_parallel(label, blocks, spec->size_bytes, write_block,
				&(struct byte_file){ spec, path }, err);
}

const struct generator generator_bytes = { "bytes", "size seed", .check = check_bytes,
					   .disk_bytes = size_of_bytes, .write = write_bytes };
