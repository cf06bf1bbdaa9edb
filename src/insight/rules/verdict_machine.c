/* The verdicts that blame this machine: its cores, Python's GIL or its disk. */
#include <sys/param.h>

#include "insight/rules/verdict.h"
#include "record/profile_rows.h"

#define ALL_CORES 0.8	  /* This share of them busy leaves none to spare. */
#define SEVERAL_CORES 1.3 /* More than one thread's work, with room for a helper thread. */
#define GIL_MOSTLY_HELD 0.7
#define GIL_LEAST_WAITERS 0.5
#define MAIN_LIBRARY 0.4  /* Of the CPU time. */
#define NOTABLE_SHARE 0.2 /* Of the time. */
#define SMALL_READ_BYTES 65536

/* While it had any. */
static double busy_cores(const struct evidence *evidence)
{
	return evidence->cpu_s / result_activity_s(evidence->result, ACTIVITY_COMPUTE);
}

static bool fills_the_machine(const struct evidence *evidence)
{
	return busy_cores(evidence) >= ALL_CORES * (double)evidence->result->cores;
}

static bool holds_the_gil(const struct result *result)
{
	return result->profile_samples >= PROFILE_FEWEST_SAMPLES &&
	       result->figures.gil_held >= GIL_MOSTLY_HELD;
}

static bool threads_wait_for_gil(const struct evidence *evidence)
{
	return holds_the_gil(evidence->result) &&
	       evidence->result->gil_waiters >= GIL_LEAST_WAITERS && !fills_the_machine(evidence);
}

static double moved_bytes(int64_t by_network, int64_t by_files)
{
	return fmax((double)by_network, 0) + fmax((double)by_files, 0);
}

/* A codec's samples do not say which way it worked, but a program that writes next to nothing does.
 */
static bool only_reads(const struct figures *figures)
{
	return moved_bytes(figures->body_bytes_down, figures->file_bytes_read) >
	       100 * moved_bytes(figures->body_bytes_up, figures->file_bytes_written);
}

/* Returns the library, if it took so much of the CPU time that advice may rest on it. */
static const struct profile_row *describe_library(const struct result *result,
						  struct buffer *message)
{
	double share;
	const struct profile_row *top = result_top_library(result, &share);
	if (!top)
		return NULL;
	buffer_printf(message, " %s%.0f%% of the CPU time went to ",
		      text_equal(result->cpu_sampler, "perf") ? "" : "An estimated ", 100 * share);
	if (top->codec)
		buffer_printf(message,
			      only_reads(&result->figures) ? "decompression in %s" : "the %s codec",
			      top->name);
	else if (text_equal(top->name, PROFILE_KERNEL))
		buffer_add_text(message, "system calls and page faults");
	else
		buffer_add_text(message, text_equal(top->name, "Python") ? "the Python interpreter"
									 : top->name);
	buffer_add_text(message, share < MAIN_LIBRARY ? ", and no other library took more." : ".");
	return share < MAIN_LIBRARY ? NULL : top;
}

static void describe_gil(const struct result *result, struct buffer *message)
{
	buffer_printf(
		message,
		"Python's global interpreter lock (GIL) was held for %.0f%% of the time, with at least %.1f threads waiting for it on average.",
		100 * result->figures.gil_held, result->gil_waiters);
}

static void advise_on_cpu(const struct evidence *evidence, const struct profile_row *library,
			  struct buffer *message)
{
	const struct result *result = evidence->result;
	bool uses_hdf5 = has_library(result, "h5py netCDF4");
	bool is_parallel = busy_cores(evidence) >= SEVERAL_CORES;
	if (!result->attribution)
		buffer_add_text(message, " 'netbench track' names the library and the line.");
	else if (fills_the_machine(evidence))
		buffer_add_text(
			message,
			" All cores are busy, so only less computation or more cores would help.");
	else if (holds_the_gil(result))
		buffer_printf(
			message,
			" This work holds Python's GIL, so more threads cannot help. Split it among %sprocesses.",
			is_parallel ? "more " : "");
	else if (uses_hdf5 &&
		 result->figures.file_bytes_written > MAX(result->figures.file_bytes_read, 0))
		buffer_add_text(
			message,
			" HDF5 lets only one thread work at a time, and only one process write to a file. To use more cores, have several processes write a file each.");
	else if (uses_hdf5)
		buffer_printf(
			message,
			" HDF5 lets only one thread work at a time. To use more cores, split the work among %sprocesses.",
			is_parallel ? "more " : "");
	else if (activity_share(evidence, ACTIVITY_CORE_WAIT) >= NOTABLE_SHARE)
		buffer_add_text(message,
				" More threads would help only on a machine with cores to spare.");
	else if (result->profile_samples >= PROFILE_FEWEST_SAMPLES)
		buffer_printf(
			message,
			" To use the other cores, split the work among %s threads or processes.",
			is_parallel ? "more" : "several");
	if (library && (text_equal(library->name, "zlib") || text_equal(library->name, "bzip2") ||
			text_equal(library->name, "xz")))
		buffer_add_text(message,
				" If you can rewrite the data, zstd and lz4 are faster codecs.");
}

/* A line that waits for workers takes as long as theirs, but reads nothing. */
static void cite_longest_line(const struct evidence *evidence, struct claim *claim)
{
	const struct profile_row *line = NULL;
	array_each(row, &evidence->result->profile)
		if (text_equal(row->kind, PROFILE_LINE) &&
		    profile_row_after_startup_s(row) > evidence->wall_s / 2 &&
		    (!line || row->bytes >= line->bytes))
			line = row;
	claim->site = line ? line->name : NULL;
}

static void describe_starving(const struct evidence *evidence, struct buffer *message)
{
	buffer_printf(
		message,
		"The program was ready to run but had no core for %s. Other programs were using the cores, or a CPU quota held it back. Run it on a quieter machine, or reserve cores for it.",
		format_time_share(evidence, activity_share(evidence, ACTIVITY_CORE_WAIT)).text);
	describe_library(evidence->result, message);
	if (threads_wait_for_gil(evidence)) {
		buffer_add_text(message, " ");
		describe_gil(evidence->result, message);
	}
}

const struct rule *verdict_on_computing(const struct evidence *evidence, struct claim *claim)
{
	const struct result *result = evidence->result;
	struct buffer *message = &claim->message;
	double computing = activity_share(evidence, ACTIVITY_COMPUTE);
	double starving = activity_share(evidence, ACTIVITY_CORE_WAIT);
	if (starving > computing) {
		describe_starving(evidence, message);
		return &rule_core_starved;
	}
	cite_longest_line(evidence, claim);
	if (threads_wait_for_gil(evidence)) {
		describe_gil(result, message);
		describe_library(result, message);
		buffer_add_text(
			message,
			" Only one thread can hold it, so more threads cannot help. Use processes, or do the work in fewer and larger calls, such as on whole arrays or larger chunks.");
		return &rule_gil_bound;
	}
	buffer_printf(message, "Computing took %s, on %.1f of %s core%s",
		      format_time_share(evidence, computing).text, fmax(busy_cores(evidence), 1),
		      format_count(result->cores).text, plural(result->cores));
	if (starving >= NOTABLE_SHARE)
		buffer_printf(message, ", and waiting for a free core took another %.0f%%",
			      100 * starving);
	buffer_add_text(message, ".");
	advise_on_cpu(evidence, describe_library(result, message), message);
	return &rule_cpu_bound;
}

const struct rule *verdict_on_files(const struct evidence *evidence, struct claim *claim)
{
	const struct figures *figures = &evidence->result->figures;
	struct buffer *message = &claim->message;
	bool writes = figures->file_bytes_written > figures->file_bytes_read;
	array_each(access, &evidence->file_accesses)
		claim_cite(claim, access);
	buffer_printf(message, "Waiting for files took %s",
		      format_time_share(evidence, activity_share(evidence, ACTIVITY_FILE_IO)).text);
	if (writes)
		buffer_printf(message, ", and %s was written",
			      format_bytes((double)figures->file_bytes_written).text);
	else if (figures->disk_bytes_read > 0)
		buffer_printf(message, ", and %s came from the disk",
			      format_bytes((double)figures->disk_bytes_read).text);
	if (!writes && figures->file_reads > 0 &&
	    figures->file_bytes_read / figures->file_reads < SMALL_READ_BYTES)
		buffer_printf(
			message,
			". The reads were small, %s on average: make them fewer and larger, or use faster storage.",
			format_bytes((double)figures->file_bytes_read / (double)figures->file_reads)
				.text);
	else
		buffer_add_text(
			message,
			". Use faster storage, or move fewer bytes, such as by compressing the data.");
	return &rule_disk_bound;
}
