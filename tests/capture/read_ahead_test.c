#include "capture/packets/read_ahead.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/random.h"
#include "capture/parse/bounds.h"
#include "tests/unit.h"

#define FILE_BYTES (24 * MIB + 8)

TEST(what_the_caller_leaves_comes_again_before_the_next_bytes)
{
	/* Nothing, less and more than fits in front of a chunk, and all, in seeded order. */
	static const size_t leftovers[] = { 0, 1, 256 * KIB, 256 * KIB + 1, 900 * KIB, SIZE_MAX };
	scoped_free uint64_t *words = xmalloc(FILE_BYTES);
	for (size_t i = 0; i < FILE_BYTES / sizeof *words; i++)
		words[i] = random_mix(i);
	scoped_fd int fd = memfd_create("capture", MFD_CLOEXEC);
	assert_int_equal(write_all(fd, words, FILE_BYTES), 0);

	for (uint64_t seed = 0; seed < 4; seed++) {
		assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
		scoped_read_ahead struct read_ahead *ahead = read_ahead_start(fd);
		struct cursor in = { 0 };
		size_t used_bytes = 0;
		while (read_ahead_extend(ahead, &in) > 0) {
			assert_int_equal(memcmp(in.at, (char *)words + used_bytes, in.left), 0);
			uint64_t choice = random_mix(seed << 32 | (used_bytes + in.left));
			size_t left = smaller(in.left, leftovers[choice % ARRAY_LENGTH(leftovers)]);
			used_bytes += in.left - left;
			cursor_take(&in, in.left - left);
		}
		assert_int_equal(used_bytes + in.left, FILE_BYTES);
	}
}

TEST(stops_although_a_pipe_stays_open)
{
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	scoped_fd int reader = ends[0];
	scoped_fd int writer = ends[1];
	assert_int_equal(write(writer, "abc", 3), 3);
	struct read_ahead *ahead = read_ahead_start(reader);
	assert_int_equal(read_ahead_extend(ahead, &(struct cursor){ 0 }), 3);
	read_ahead_stop(&ahead);
	assert_null(ahead);
}

TEST(an_error_reaches_the_caller_with_its_cause)
{
	scoped_fd int fd = open(".", O_RDONLY | O_CLOEXEC);
	scoped_read_ahead struct read_ahead *ahead = read_ahead_start(fd);
	assert_int_equal(read_ahead_extend(ahead, &(struct cursor){ 0 }), -1);
	assert_int_equal(errno, EISDIR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_the_caller_leaves_comes_again_before_the_next_bytes),
		cmocka_unit_test(stops_although_a_pipe_stays_open),
		cmocka_unit_test(an_error_reaches_the_caller_with_its_cause),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
