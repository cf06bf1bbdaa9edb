#include "capture/probe/file_ledger.h"

#include <string.h>

#include "base/text.h"
#include "capture/probe/byte_set.h"
#include "capture/probe/code_paths.h"
#include "tests/unit.h"

TEST(a_byte_set_counts_as_a_bitmap_does)
{
	static bool covered[1 << 20];
	srandom(1);
	for (int round = 0; round < 20; round++) {
		struct byte_set set = { 0 };
		int64_t count = 0, base = round % 2 ? 0 : INT64_C(1) << 50;
		memset(covered, 0, sizeof covered);
		for (int i = 0; i < round * round * 50; i++) {
			int64_t length = random() % 60,
				start = random() % (int64_t)(sizeof covered - 60);
			byte_set_add(&set, base + start, length);
			for (int64_t at = start; at < start + length; covered[at++] = true)
				count += !covered[at];
		}
		assert_int_equal(byte_set_count(&set), count);
		byte_set_free(&set);
	}
}

TEST(code_is_told_from_data)
{
	static const char *const code[] = {
		"/proc/self/maps",
		"/etc/ssl/certs/ca.0",
		"/usr/share/zoneinfo/UTC",
		"/w/case.keys",
		"/home/u/env/ssl/openssl.cnf",
		"/home/u/env/lib/../share/proj/proj.db",
		"/home/u/read.py",
		"/home/u/lab/__pycache__",
		"/home/u/v/lib/python3.12/site-packages/a/table.npy",
		"/home/u/.aws/config",
		"/home/u/.curlrc",
		"/home/u/bin/ls",
		"/dev/shm/sem.mp-1",
		"/home/u/libx.so.1",
	};
	static const char *const data[] = {
		"/home/u/a.h5",
		"/tmp/a.zarr/.zarray",
		"/scratch/u/lib/0.0",
		"/w/scratch/out",
		"/w2/a",
		"/share/lab/a.nwb",
		"/usr/workspace/u/a.nc",
		"/home/u/env/a.npy",
		"/home/u/model.pth",
		"/home/u/.cache/pooch/a.nc",
		"/dev/shm/a.h5",
		"/library/a",
		"/home/u/tool/share/a.h5",
		"/data/cabin/0",
		"/run/media/u/disk/a.tif",
		"/etc/../data/a",
		"/var/cache/lab/a.h5",
		"/home/u/env/share/a.zarr/0.0",
	};
	struct code_paths paths = { "/w", "/w/scratch" };
	code_paths_add_program(&paths, "/home/u/env/bin/python3.12");
	code_paths_add_program(&paths, "/home/u/tool/bin/convert");
	for (size_t i = 0; i < ARRAY_LENGTH(code) + ARRAY_LENGTH(data); i++) {
		bool is_code = i < ARRAY_LENGTH(code);
		scoped_free char *path = xstrdup(is_code ? code[i] : data[i - ARRAY_LENGTH(code)]);
		path_tidy(path);
		if (code_paths_has(&paths, path) != is_code)
			fail_msg("%s", path);
	}
	code_paths_free(&paths);
}

TEST(totals_stay_exact_past_every_limit)
{
	enum { FILES = DATA_FILE_MOST_ROWS + 10, READS = 2500000, LATE = 1000000 };
	struct file_ledger *files = file_ledger_new("/w", "/w/scratch");
	for (int i = 0; i < FILES; i++) {
		scoped_free char *path = xasprintf("/d/%d", i);
		file_ledger_add(files, &(struct probe_event){ PROBE_OPENED, .object = (uint64_t)i,
							      .text = path });
	}
	for (int64_t i = 0; i < READS; i++) { /* One a microsecond. */
		file_ledger_add(files, &(struct probe_event){
					       PROBE_READ, .start_ns = i * 1000, .end_ns = i * 1000,
					       .offset = i % 300000 * 3, .bytes = 2 });
		if (i == 250000 + LATE)
			file_ledger_add_boundary(files, 250000000);
	}
	file_ledger_add(files,
			&(struct probe_event){ PROBE_WRITTEN, .object = FILES - 1, .bytes = 5 });

	scoped_capture_report struct capture_report report = CAPTURE_REPORT_EMPTY;
	struct span spans[] = { { 0, 0 }, { 1, 0.25 } };
	file_ledger_finish(
		files, &(struct run_timeline){ .spans = spans, .span_count = 2, .phase_count = 2 },
		false, &report);
	file_ledger_free(files);
	assert_int_equal(report.files_exact, 1);
	assert_int_equal(report.figures.whole.file_bytes_read, 2 * READS);
	assert_int_equal(report.figures.phases.items[0].file_reads, 250000);
	assert_int_equal(report.figures.phases.items[1].file_reads, READS - 250000);
	assert_int_equal(report.ledger.file_accesses.count, FILE_ACCESS_MOST_ROWS);
	assert_int_equal(report.ledger.files.items[0].distinct_bytes_read, 600000);
	const struct file *others = &report.ledger.files.items[DATA_FILE_MOST_ROWS];
	assert_string_equal(others->path, OTHER_FILES_PATH);
	assert_int_equal(others->opens, 10);
	assert_int_equal(others->bytes_written, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_byte_set_counts_as_a_bitmap_does),
		cmocka_unit_test(code_is_told_from_data),
		cmocka_unit_test(totals_stay_exact_past_every_limit),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
