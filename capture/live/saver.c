/* The format is that of draft-ietf-opsawg-pcapng, in this machine's byte order. */
#include "capture/live/saver.h"

#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

enum block_type {
	BLOCK_SECTION = 0x0a0d0d0a,
	BLOCK_INTERFACE = 1,
	BLOCK_STATISTICS = 5,
	BLOCK_PACKET = 6,
	BLOCK_SECRETS = 10,
};
enum {
	OPTION_END,
	OPTION_COMMENT,
	OPTION_APPLICATION = 4,
	OPTION_DROPS = 5,
	OPTION_RESOLUTION = 9
};

#define BYTE_ORDER_MAGIC 0x1a2b3c4d
#define PCAP_MAGIC_US 0xa1b2c3d4
#define PCAP_MAGIC_NS 0xa1b23c4d
#define SECRETS_TLS_KEY_LOG 0x544c534b
#define FLUSH_BYTES (256 << 10)

struct saver {
	char *path;
	int fd;
	/*
	 * Wireshark needs a key before the packets that it opens, and keys are logged after them.
	 * So with keys a run's packets wait in this nameless file. -1 without keys.
	 */
	int spool_fd;
	struct buffer packets; /* Blocks not yet written. */
	uint64_t dropped_packets;
	int failure; /* The first errno. */
};

static void add_u32(struct buffer *out, uint32_t value)
{
	buffer_add(out, &value, sizeof value);
}

static void add_u16_pair(struct buffer *out, uint16_t first, uint16_t second)
{
	buffer_add(out, (uint16_t[]){ first, second }, 2 * sizeof(uint16_t));
}

static void add_padded(struct buffer *out, const void *bytes, size_t length)
{
	buffer_add(out, bytes, length);
	buffer_add(out, "\0\0\0", -length % 4);
}

static void add_option(struct buffer *out, uint16_t code, const void *value, size_t length)
{
	add_u16_pair(out, code, (uint16_t)length);
	add_padded(out, value, length);
}

static void add_interface_and_time(struct buffer *out, int64_t date_ns)
{
	add_u32(out, 0);
	add_u32(out, (uint32_t)((uint64_t)date_ns >> 32));
	add_u32(out, (uint32_t)date_ns);
}

/* Returns where the block starts, for end_block. */
static size_t begin_block(struct buffer *out, enum block_type type)
{
	size_t start = out->length;
	add_u32(out, type);
	add_u32(out, 0);
	return start;
}

static void end_block(struct buffer *out, size_t start)
{
	uint32_t block_bytes = (uint32_t)(out->length - start + sizeof block_bytes);
	add_u32(out, block_bytes);
	memcpy(out->data + start + sizeof(uint32_t), &block_bytes, sizeof block_bytes);
}

static void flush(struct saver *saver, struct buffer *blocks, int fd)
{
	if (!saver->failure && write_all(fd, blocks->data, blocks->length) < 0)
		saver->failure = errno;
	buffer_drop_front(blocks, blocks->length);
}

static void flush_packets(struct saver *saver)
{
	flush(saver, &saver->packets, saver->spool_fd >= 0 ? saver->spool_fd : saver->fd);
}

static void write_header(struct saver *saver, int link_type, int snap_bytes)
{
	static const uint8_t nanoseconds = 9;
	static const int64_t unknown_length = -1;
	scoped_buffer struct buffer out = { 0 };
	size_t start = begin_block(&out, BLOCK_SECTION);
	add_u32(&out, BYTE_ORDER_MAGIC);
	add_u16_pair(&out, 1, 0);
	buffer_add(&out, &unknown_length, sizeof unknown_length);
	add_option(&out, OPTION_APPLICATION, PACKAGE_STRING, strlen(PACKAGE_STRING));
	add_option(&out, OPTION_END, "", 0);
	end_block(&out, start);

	start = begin_block(&out, BLOCK_INTERFACE);
	add_u16_pair(&out, (uint16_t)link_type, 0);
	add_u32(&out, (uint32_t)snap_bytes);
	add_option(&out, OPTION_RESOLUTION, &nanoseconds, sizeof nanoseconds);
	add_option(&out, OPTION_END, "", 0);
	end_block(&out, start);
	flush(saver, &out, saver->fd);
}

/* A slip of the hand must not cost the database or a data file. */
static bool holds_something_else(const char *path)
{
	static const uint32_t magics[] = { BLOCK_SECTION, PCAP_MAGIC_US, PCAP_MAGIC_NS };
	struct stat info;
	uint32_t magic = 0;
	if (stat(path, &info) < 0 || !S_ISREG(info.st_mode))
		return false;
	scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, &magic, sizeof magic) <= 0)
		return false;
	for (size_t i = 0; i < ARRAY_LENGTH(magics); i++)
		if (magic == magics[i] || magic == bswap_32(magics[i]))
			return false;
	return true;
}

/* An old file is emptied only once it is known that it can be made private. */
static int open_private(const char *path)
{
	struct stat info;
	int fd = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0600);
	if (fd >= 0 && (fstat(fd, &info) < 0 ||
			(S_ISREG(info.st_mode) && (fchmod(fd, 0600) < 0 || ftruncate(fd, 0) < 0))))
		close_descriptor(&fd);
	return fd;
}

static int open_spool(void)
{
	scoped_free char *path = xasprintf("%s/netbench.XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

struct saver *saver_open(const char *path, int link_type, int snap_bytes, bool with_keys,
			 struct error *err)
{
	struct saver *saver = xcalloc(1, sizeof *saver);
	*saver = (struct saver){ .path = xstrdup(path), .fd = -1, .spool_fd = -1 };
	if (holds_something_else(path)) {
		error_format(err, EXIT_BAD_INPUT,
			     "%s exists and is not a packet capture; give --save-pcap another name",
			     path);
	} else if ((saver->fd = open_private(path)) < 0) {
		error_format(err, EXIT_BAD_INPUT, "cannot write %s: %m", path);
	} else if (with_keys && (saver->spool_fd = open_spool()) < 0) {
		error_format(err, EXIT_CANNOT, "cannot make a temporary file: %m; set TMPDIR");
	} else {
		write_header(saver, link_type, snap_bytes);
		if (!saver->failure)
			return saver;
		error_format(err, EXIT_CANNOT, "cannot write %s: %s", path,
			     strerror(saver->failure));
	}
	saver_close(saver);
	return NULL;
}

void saver_close(struct saver *saver)
{
	if (!saver)
		return;
	close_descriptor(&saver->fd);
	close_descriptor(&saver->spool_fd);
	buffer_free(&saver->packets);
	free(saver->path);
	free(saver);
}

void saver_add_packet(struct saver *saver, const struct packet *packet, int64_t date_ns)
{
	struct buffer *out = &saver->packets;
	size_t start = begin_block(out, BLOCK_PACKET);
	add_interface_and_time(out, date_ns);
	add_u32(out, (uint32_t)packet->captured_bytes);
	add_u32(out, (uint32_t)packet->frame_bytes);
	add_padded(out, packet->bytes, packet->captured_bytes);
	end_block(out, start);
	if (out->length >= FLUSH_BYTES)
		flush_packets(saver);
}

void saver_add_keys(struct saver *saver, const char *lines, size_t length)
{
	if (saver->spool_fd < 0)
		return;
	scoped_buffer struct buffer out = { 0 };
	size_t start = begin_block(&out, BLOCK_SECRETS);
	add_u32(&out, SECRETS_TLS_KEY_LOG);
	add_u32(&out, (uint32_t)length);
	add_padded(&out, lines, length);
	end_block(&out, start);
	flush(saver, &out, saver->fd);
}

static void empty_spool(struct saver *saver)
{
	struct buffer *step = &saver->packets;
	int fd = saver->spool_fd;
	ssize_t got = lseek(fd, 0, SEEK_SET);
	while (!saver->failure &&
	       (got = read(fd, buffer_reserve(step, FLUSH_BYTES), FLUSH_BYTES)) > 0) {
		buffer_set_length(step, (size_t)got);
		flush(saver, step, saver->fd);
	}
	if (got < 0 || ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		saver->failure = errno;
}

static void write_statistics(struct saver *saver, int64_t run_id, int64_t dropped_packets)
{
	scoped_buffer struct buffer out = { 0 };
	scoped_free char *comment = xasprintf("end of run %" PRId64, run_id);
	saver->dropped_packets += (uint64_t)dropped_packets; /* The format counts up. */
	size_t start = begin_block(&out, BLOCK_STATISTICS);
	add_interface_and_time(&out, clock_date_ns());
	if (run_id > 0)
		add_option(&out, OPTION_COMMENT, comment, strlen(comment));
	add_option(&out, OPTION_DROPS, &saver->dropped_packets, sizeof saver->dropped_packets);
	add_option(&out, OPTION_END, "", 0);
	end_block(&out, start);
	flush(saver, &out, saver->fd);
}

int saver_end_run(struct saver *saver, int64_t run_id, int64_t dropped_packets, struct error *err)
{
	flush_packets(saver);
	if (saver->spool_fd >= 0)
		empty_spool(saver);
	write_statistics(saver, run_id, dropped_packets);
	if (saver->failure)
		return error_system(err, "cannot save the capture to %s: %s", saver->path,
				    strerror(saver->failure));
	return 0;
}
