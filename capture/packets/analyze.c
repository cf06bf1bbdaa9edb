#include "capture/packets/analyze.h"

#include <fcntl.h>
#include <pcap/pcap.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/packets/read_ahead.h"
#include "capture/packets/savefile.h"
#include "capture/parse/bounds.h"
#include "record/join.h"

#define GZIP_MAGIC 0x1f8b
#define MOST_KEYLOG_BYTES (1024 * MIB)

struct pass { /* One reading of the file. */
	const struct analyze_options *options;
	const char *name;
	struct dissector *dissector;
	struct savefile file;
	struct buffer *embedded_keys; /* Collects them for a second pass; or NULL. */
	int64_t packets, first_ns, last_ns;
	int64_t foreign_packets; /* Of link types that we do not read. */
	int foreign_link_type;
	enum { WHOLE, CUT_SHORT, DAMAGED } state;
};

static void on_packet(void *user, const struct packet *packet)
{
	struct pass *pass = user;
	if (!dissector_knows_link_type(packet->link_type)) {
		pass->foreign_packets++;
		pass->foreign_link_type = packet->link_type;
		return;
	}
	if (!pass->packets++ || packet->time_ns < pass->first_ns)
		pass->first_ns = packet->time_ns;
	if (packet->time_ns > pass->last_ns)
		pass->last_ns = packet->time_ns;
	dissector_add_packet(pass->dissector, packet);
}

static void on_secrets(void *user, const char *lines, size_t length)
{
	struct pass *pass = user;
	dissector_add_keys(pass->dissector, lines, length);
	if (pass->embedded_keys) {
		buffer_add(pass->embedded_keys, lines, length);
		buffer_add_char(pass->embedded_keys, '\n');
	}
}

static void pass_free(struct pass *pass)
{
	dissector_free(take(pass->dissector));
	savefile_free(&pass->file);
}

static void pass_start(struct pass *pass, const struct analyze_options *options,
		       const struct buffer *keys)
{
	*pass = (struct pass){ .options = options, .dissector = dissector_new(NULL, false) };
	pass->name = text_equal(options->path, "-") ? "standard input" : options->path;
	pass->file.hooks = (struct savefile_hooks){ pass, on_packet, on_secrets };
	dissector_add_keys(pass->dissector, keys->data, keys->length);
}

static int refuse_format(const struct pass *pass, struct cursor start, struct error *err)
{
	bool is_empty = !start.left;
	if (cursor_number(&start, 2) == GZIP_MAGIC)
		return error_input(err, "%s is compressed; try: zcat FILE | netbench analyze -",
				   pass->name);
	return error_input(err, "%s is %s; give a pcap or pcapng file, as tcpdump -w writes",
			   pass->name, is_empty ? "empty" : "not a packet capture");
}

static int read_file(struct pass *pass, int fd, int64_t total_bytes, struct error *err)
{
	scoped_read_ahead struct read_ahead *ahead = read_ahead_start(fd);
	if (!ahead)
		return error_system(err, "cannot start a thread to read %s: %m", pass->name);
	struct cursor pending = { 0 };
	for (int64_t done_bytes = 0;;) {
		ssize_t got = read_ahead_extend(ahead, &pending);
		if (got < 0)
			return error_input(err, "cannot read %s: %m", pass->name);
		ssize_t used = got ? savefile_parse(&pass->file, pending.at, pending.left) : 0;
		if (used < 0 || !got) {
			pass->state = used < 0 ? DAMAGED : pending.left ? CUT_SHORT : WHOLE;
			return pass->file.format ? 0 : refuse_format(pass, pending, err);
		}
		cursor_take(&pending, (size_t)used);
		done_bytes += got;
		if (pass->options->on_progress)
			pass->options->on_progress(pass->options->user, done_bytes, total_bytes);
	}
}

static int refuse_link_type(const struct pass *pass, struct error *err)
{
	const char *name = pcap_datalink_val_to_description(pass->foreign_link_type);
	return error_input(err,
			   "%s has link type %d (%s), which netbench does not read; capture on an "
			   "Ethernet, loopback or raw IP interface, or on 'any'",
			   pass->name, pass->foreign_link_type, name ? name : "unknown");
}

static char *describe_loss(const struct pass *pass)
{
	if (pass->state != WHOLE)
		return xasprintf(
			"the capture is %s after %s packet%s; the figures cover only the packets up to there",
			pass->state == DAMAGED ? "damaged" : "cut short",
			format_count(pass->packets).text, plural(pass->packets));
	if (pass->foreign_packets)
		return xasprintf(
			"left out %s packet%s of link type %d, which netbench does not read",
			format_count(pass->foreign_packets).text, plural(pass->foreign_packets),
			pass->foreign_link_type);
	return NULL;
}

static void fill_result(struct pass *pass, struct result *result)
{
	int64_t date_ns = pass->packets ? pass->first_ns : clock_date_ns();
	result->started_at = result_keep(result, clock_format_date(date_ns).text);
	result->total_s = result->figures.wall_s = seconds_from_ns(pass->last_ns - pass->first_ns);
	int64_t phase = result_enter_phase(result, "start", 0);
	result->phases.items[phase].finished = true;
	result->phases.items[phase].figures.wall_s = result->total_s;

	result->measured = true;
	result->status = STATUS_OK;

	scoped_free char *loss = describe_loss(pass);
	result->reason = result_keep(result, loss);

	scoped_capture_report struct capture_report report = CAPTURE_REPORT_EMPTY;
	struct run_timeline timeline = result_timeline(result, pass->first_ns);
	report.attribution = "file";
	report.dropped_packets = savefile_dropped_packets(&pass->file);
	dissector_finish(pass->dissector, &timeline, &report);
	report.requests_exact &= !loss;
	result_join_capture(result, &report);
	struct ledger timed = time_spent_ledger(&result->ledger, result->requests_lower_bound == 1);
	struct time_division division =
		time_spent_divide(&(struct time_slices){ 0 }, &timed, &timeline, UNKNOWN);
	result_join_time(result, &division);
}

static int read_keylogs(const struct strlist *paths, struct buffer *keys, struct error *err)
{
	array_each(path, paths) {
		if (read_user_file(*path, MOST_KEYLOG_BYTES, keys, err) < 0)
			return -1;
		buffer_add_char(keys, '\n');
	}
	return 0;
}

int analyze_capture(const struct analyze_options *options, struct result *result, struct error *err)
{
	scoped_buffer struct buffer keys = { 0 };
	if (read_keylogs(&options->keylog_paths, &keys, err) < 0)
		return -1;
	scoped_fd int fd = text_equal(options->path, "-")
				   ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				   : open(options->path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_input(err, "cannot read %s: %m", options->path);
	off_t start = S_ISREG(status.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
	int64_t total_bytes = start < 0 ? 0 : status.st_size - start;

	__attribute__((cleanup(pass_free))) struct pass pass;
	pass_start(&pass, options, &keys);
	pass.embedded_keys = start < 0 ? NULL : &keys;
	if (read_file(&pass, fd, total_bytes, err) < 0)
		return -1;
	/* Secrets may be embedded further behind their packets than a connection can wait. */
	if (dissector_had_late_keys(pass.dissector) && start >= 0 &&
	    lseek(fd, start, SEEK_SET) >= 0) {
		pass_free(&pass);
		pass_start(&pass, options, &keys);
		if (read_file(&pass, fd, total_bytes, err) < 0)
			return -1;
	}
	if (pass.foreign_packets && !pass.packets)
		return refuse_link_type(&pass, err);
	fill_result(&pass, result);
	return 0;
}
