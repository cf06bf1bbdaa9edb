/* The rules on data files, on ledgers whose times are known. files.bats has real readers. */
#include "base/random.h"
#include "tests/insight/runs.h"

#define CHUNK_BYTES 1450000

struct script { /* A run that reads files one after another. */
	struct result result;
	double now_s;
	size_t most_rows;
};

static void script_free(struct script *script)
{
	result_free(&script->result);
}
#define scoped_script __attribute__((cleanup(script_free)))

static struct script begin(size_t most_rows)
{
	struct script script = { tracked(1), 0, most_rows };
	script.result.files_exact = 1;
	script.result.figures.file_reads = 0;
	script.result.measured = false; /* So that it has no verdict. */
	return script;
}

static struct file *open_file(struct script *script, const char *path)
{
	struct ledger *ledger = &script->result.ledger;
	struct file *file = array_push(&ledger->files);
	*file = (struct file){ map_intern(&ledger->strings, path), .opens = 1 };
	return file;
}

/* From the file opened last, at 1 µs a call and 10 GB/s; and then computes for `work_s`. */
static void read_bytes(struct script *script, int64_t offset, int64_t bytes, double work_s)
{
	struct ledger *ledger = &script->result.ledger;
	struct file *file = &ledger->files.items[ledger->files.count - 1];
	double took_s = 1e-6 + (double)bytes * 1e-10;
	if (ledger->file_accesses.count < script->most_rows)
		*array_push(&ledger->file_accesses) =
			(struct file_access){ .file = file - ledger->files.items,
					      .offset = offset,
					      .bytes = bytes,
					      .start_s = script->now_s,
					      .end_s = script->now_s + took_s,
					      .site = "frames.py:12" };
	file->reads++;
	file->bytes_read += bytes;
	file->io_s += took_s;
	if (offset + bytes > file->distinct_bytes_read) /* These tests leave no gaps. */
		file->distinct_bytes_read = offset + bytes;
	script->result.figures.file_reads++;
	script->now_s += took_s + work_s;
	script->result.figures.wall_s = script->result.figures.user_s = script->now_s;
}

static struct script chunk_trap(const char *path, size_t most_rows)
{
	struct script script = begin(most_rows);
	open_file(&script, path);
	for (int i = 0; i < 128; i++)
		read_bytes(&script, 0, CHUNK_BYTES, 0.035);
	return script;
}

TEST(a_chunk_read_again_loses_the_time_between_the_reads)
{
	scoped_script struct script script = chunk_trap("/data/run42.h5", SIZE_MAX);
	const struct finding *finding;
	expect_rules(&script.result, "duplicate");
	expect_said(&script.result, "The same 1.45 MB of run42.h5 was read 128 times");
	expect_said(&script.result, "rdcc_nbytes");
	finding = script.result.findings.items;
	assert_float_equal(finding->seconds_lost, 127 * 0.035, 0.05);
	assert_int_equal(finding->bytes_wasted, 127 * (int64_t)CHUNK_BYTES);
	assert_string_equal(finding->site, "frames.py:12");
	script.result.figures.user_s = 0.01; /* It slept between them instead. */
	expect_rules(&script.result, "");
}

TEST(the_advice_suits_the_format)
{
	static const char *const samples[][2] = {
		{ "/data/a.zarr/c/0/1", "a.zarr/c/0/1 was read 128 times" },
		{ "/data/array/0.1", "Zarr reads" },
		{ "/data/2024/frames.bin", "Keep what was read" },
		{ "/data/runs/17", "Keep what was read" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		scoped_script struct script script = chunk_trap(samples[i][0], SIZE_MAX);
		expect_rules(&script.result, "duplicate");
		expect_said(&script.result, samples[i][1]);
	}
}

TEST(the_totals_go_on_where_the_rows_stop)
{
	scoped_script struct script trap = chunk_trap("/data/run42.h5", 32), tiny = begin(1000);
	expect_rules(&trap.result, "duplicate");
	expect_said(&trap.result, "was read 128 times");
	expect_said(&trap.result, "only by their totals");
	assert_float_equal(trap.result.findings.items[0].seconds_lost, 127 * 0.035, 0.2);

	trap.result.figures.file_reads = 40; /* Most of the later ones were in another phase. */
	expect_rules(&trap.result, "duplicate");
	expect_said(&trap.result, "was read 32 times");

	open_file(&tiny, "/data/records");
	for (int64_t i = 0; i < 400000; i++)
		read_bytes(&tiny, i * 64, 64, 1e-6);
	expect_rules(&tiny.result, "tiny-reads");
	expect_said(&tiny.result, "400,000 small reads");
	assert_float_equal(tiny.result.findings.items[0].seconds_lost, 0.8, 0.01);
}

TEST(buffered_passes_and_a_second_look_at_metadata_are_no_waste)
{
	scoped_script struct script script = begin(SIZE_MAX);
	open_file(&script, "/data/run42.h5");
	for (int i = 0; i < 40; i++)
		read_bytes(&script, 0, 512, 0.001);
	for (int64_t i = 0; i < 4000; i++)
		read_bytes(&script, i * 8192, 8192, 0);
	expect_rules(&script.result, "");
	for (int64_t i = 0; i < 4000; i++) /* The time goes to the work, not to reading again. */
		read_bytes(&script, i * 8192, 8192, 0.001);
	expect_rules(&script.result, "");
}

TEST(a_look_at_the_start_of_a_file_to_learn_its_format_is_no_waste)
{
	scoped_script struct script script = begin(SIZE_MAX);
	open_file(&script, "/data/big.nc");
	read_bytes(&script, 0, 8, 0);
	read_bytes(&script, 0, 4 << 20, 0);
	for (int64_t pass = 0; pass < 2; pass++) {
		for (int64_t i = 0, offset = 0; i < 100; offset += 100000 + i++)
			read_bytes(&script, offset, 100000 + i, 0.002);
		expect_rules(&script.result, pass ? "duplicate" : "");
	}
}

static void write_bytes(struct script *script, int64_t offset, int64_t bytes)
{
	struct ledger *ledger = &script->result.ledger;
	struct file *file = &ledger->files.items[ledger->files.count - 1];
	read_bytes(script, offset, bytes, 0);
	ledger->file_accesses.items[ledger->file_accesses.count - 1].is_write = true;
	file->reads--;
	file->bytes_read -= bytes;
	script->result.figures.file_reads--;
}

TEST(reading_back_is_rewriting_only_if_it_happens_again_and_again)
{
	scoped_script struct script changes = begin(SIZE_MAX), checks = begin(SIZE_MAX);
	open_file(&changes, "/data/out.h5");
	open_file(&checks, "/data/out.h5");
	for (int64_t i = 0; i < 20; i++) {
		write_bytes(&changes, 4096, CHUNK_BYTES + i);
		read_bytes(&changes, 4096, CHUNK_BYTES + i, 0.05);
		write_bytes(&checks, i * CHUNK_BYTES, CHUNK_BYTES);
		read_bytes(&checks, i * CHUNK_BYTES, CHUNK_BYTES, 0.05);
	}
	expect_rules(&checks.result, "");
	expect_rules(&changes.result, "rewrite");
	expect_said(&changes.result, "In out.h5, data was read and written back 20 times");
	assert_float_equal(changes.result.findings.items[0].seconds_lost, 19 * 0.05, 0.02);
}

TEST(small_files_cost_no_more_than_the_line_that_reads_them)
{
	scoped_script struct script script = begin(SIZE_MAX);
	for (int i = 0; i < 1000; i++) {
		scoped_free char *path = xasprintf("/data/%d.npy", i);
		open_file(&script, path);
		read_bytes(&script, 0, 928, 0.0009);
	}
	*array_push(&script.result.profile) = (struct profile_row){ "line", "frames.py:12", 0.25 };
	script.result.profile_samples = 90;
	expect_rules(&script.result, "tiny-reads");
	expect_lost(&script.result, 0.25);
	script.result.profile.items[0].seconds = 0.05;
	expect_rules(&script.result, "");
}

TEST(small_reads_that_cost_nothing_beside_the_work_are_no_waste)
{
	scoped_script struct script script = begin(SIZE_MAX);
	open_file(&script, "/data/records");
	for (int64_t i = 0; i < 10000; i++)
		read_bytes(&script, i * 64, 64, 0.001);
	expect_rules(&script.result, "");
}

TEST(many_small_chunks_are_tiny_reads_and_many_absent_ones_are_probes)
{
	scoped_script struct script script = begin(SIZE_MAX);
	for (int i = 0; i < 600; i++) {
		scoped_free char *path = xasprintf("/data/a.zarr/0.%d", i);
		open_file(&script, path);
		read_bytes(&script, 0, 2000, 0.0003);
	}
	expect_rules(&script.result, "tiny-reads");
	expect_said(&script.result, "600 files such as a.zarr/0.599");
	struct file *absent = open_file(&script, "/data/a.zarr/1.0");
	absent->opens = 0;
	absent->failed_opens = 200;
	expect_rules(&script.result, "tiny-reads missing-probes");
	absent->is_code = true;
	expect_rules(&script.result, "tiny-reads");
}

TEST(amplification_leaves_repeated_bytes_to_duplicate)
{
	scoped_script struct script trap = chunk_trap("/data/run42.h5", SIZE_MAX),
				    plane = begin(SIZE_MAX);
	*array_push(&trap.result.metrics) = (struct metric){ "useful_bytes", CHUNK_BYTES };
	expect_rules(&trap.result, "duplicate");
	open_file(&plane, "/data/cube.h5");
	for (int64_t i = 0, offset = 0; i < 50; offset += CHUNK_BYTES + i++)
		read_bytes(&plane, offset, CHUNK_BYTES + i, 0.01);
	expect_rules(&plane.result, "");
	*array_push(&plane.result.metrics) = (struct metric){ "useful_bytes", CHUNK_BYTES };
	expect_rules(&plane.result, "amplification");
	expect_said(&plane.result, "50× as much");
	expect_said(&plane.result, "shaped like this selection");
	array_each(read, &plane.result.ledger.file_accesses)
		read->bytes = CHUNK_BYTES;
	expect_rules(&plane.result, "amplification");
	expect_said(&plane.result, "rdcc_nbytes=0");
}

TEST(slow_serial_reads_get_no_rule_about_requests_and_explain_a_gap)
{
	scoped_script struct script script = begin(SIZE_MAX);
	open_file(&script, "/data/large");
	get(&script.result, 0, 0, 0.001);
	for (int64_t i = 0; i < 20; i++)
		read_bytes(&script, i * 1000000000, 1000000000, 0);
	get(&script.result, 1, script.now_s, 0.001);
	script.result.figures.user_s = 0;
	expect_rules(&script.result, "");
}

TEST(any_files_give_whole_sentences_and_lose_no_more_than_the_run)
{
	static const char *const paths[] = { "/a.h5", "/z/0.0", "7", "" };
	for (uint64_t seed = 0; seed < 300; seed++) {
		uint64_t random = seed;
		scoped_script struct script script = begin(random_below(&random, 2000));
		*array_push(&script.result.metrics) = (struct metric){ "useful_bytes", 1e5 };
		for (uint64_t files = random_below(&random, 4); files; files--) {
			int64_t bytes = (int64_t)1 << random_below(&random, 22);
			open_file(&script, paths[random_below(&random, ARRAY_LENGTH(paths))]);
			for (uint64_t left = random_below(&random, 1500); left; left--)
				read_bytes(&script, bytes * (int64_t)random_below(&random, 900),
					   bytes * (int64_t)random_below(&random, 3),
					   random_unit(&random) / 1e4);
		}
		diagnose_result(&script.result);
		array_each(finding, &script.result.findings) {
			assert_false(finding->seconds_lost < 0 ||
				     finding->seconds_lost > script.now_s + 1e-9);
			if (strstr(finding->message, "nan") || strstr(finding->message, " - "))
				fail_msg("seed %d: %s", (int)seed, finding->message);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chunk_read_again_loses_the_time_between_the_reads),
		cmocka_unit_test(the_advice_suits_the_format),
		cmocka_unit_test(the_totals_go_on_where_the_rows_stop),
		cmocka_unit_test(buffered_passes_and_a_second_look_at_metadata_are_no_waste),
		cmocka_unit_test(a_look_at_the_start_of_a_file_to_learn_its_format_is_no_waste),
		cmocka_unit_test(reading_back_is_rewriting_only_if_it_happens_again_and_again),
		cmocka_unit_test(small_files_cost_no_more_than_the_line_that_reads_them),
		cmocka_unit_test(small_reads_that_cost_nothing_beside_the_work_are_no_waste),
		cmocka_unit_test(many_small_chunks_are_tiny_reads_and_many_absent_ones_are_probes),
		cmocka_unit_test(amplification_leaves_repeated_bytes_to_duplicate),
		cmocka_unit_test(slow_serial_reads_get_no_rule_about_requests_and_explain_a_gap),
		cmocka_unit_test(any_files_give_whole_sentences_and_lose_no_more_than_the_run),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
