#include "cases/native/references/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/files.h"
#include "base/text.h"

#define HEAD_BYTES 16384 /* An index names its "refs" sooner. */

static const char *final_path(const struct index_writer *writer)
{
	return writer->real_path ? writer->real_path : writer->path;
}

/* With its arguments the wrong way round, the command must not cost a data file. */
static bool holds_something_else(const char *path)
{
	char head[HEAD_BYTES + 1] = "";
	scoped_stream FILE *file = fopen(path, "re");
	return file && fread(head, 1, HEAD_BYTES, file) > 0 &&
	       (head[strspn(head, " \t\r\n")] != '{' || !strstr(head, "\"refs\""));
}

/* The file is made only at the end, so that an interrupt leaves nothing behind. */
static bool can_write(const struct index_writer *writer)
{
	struct stat info;
	scoped_free char *copy = xstrdup(final_path(writer));
	if (stat(copy, &info) == 0 && S_ISDIR(info.st_mode)) {
		errno = EISDIR;
		return false;
	}
	return access(writer->partial_path ? dirname(copy) : copy, W_OK) == 0;
}

int index_writer_open(struct index_writer *writer, const char *path, const char *url,
		      struct error *err)
{
	struct stat info;
	*writer = (struct index_writer){ path, url, .fd = -1 };
	if (text_equal(path, "-") || text_ends_with(path, ".tar") ||
	    text_ends_with(path, ".lindi.d"))
		return error_input(
			err,
			"the index is a JSON file, so it cannot be named '%s'; end its name in .lindi.json",
			path);
	if (stat(path, &info) < 0 || S_ISREG(info.st_mode)) {
		if (holds_something_else(path))
			return error_input(
				err, "%s exists and is not an index; give the index another name",
				path);
		writer->real_path = realpath(path, NULL); /* A symbolic link is not replaced. */
		writer->partial_path =
			xasprintf("%s.partial-%d", final_path(writer), (int)getpid());
	}
	if (!can_write(writer))
		return error_input(err, "cannot write %s: %m", path);
	buffer_add_text(&writer->text, "{\"version\":1,\"templates\":{\"u1\":");
	json_add_string(&writer->text, url);
	buffer_add_text(&writer->text, "},\"refs\":{");
	return 0;
}

static void add_key(struct index_writer *writer, const char *folder, const char *name)
{
	struct buffer *text = &writer->text;
	scoped_free char *key = xasprintf("%s%s%s", folder, *folder ? "/" : "", name);
	buffer_add_text(text, text->data[text->length - 1] == '{' ? "\n" : ",\n");
	json_add_string(text, key);
	buffer_add_char(text, ':');
}

void index_writer_text(struct index_writer *writer, const char *folder, const char *name,
		       const char *text)
{
	add_key(writer, folder, name);
	json_add_string(&writer->text, text);
}

void index_writer_bytes(struct index_writer *writer, const char *folder, const char *name,
			struct bytes bytes)
{
	add_key(writer, folder, name);
	buffer_add_text(&writer->text, "\"base64:");
	base64_encode(&writer->text, bytes.data, bytes.length);
	buffer_add_char(&writer->text, '"');
}

void index_writer_range(struct index_writer *writer, const char *folder, const char *name,
			const struct chunk_place *place)
{
	add_key(writer, folder, name);
	buffer_add_char(&writer->text, '[');
	json_add_string(&writer->text, place->location.length ? place->location.data : "{{u1}}");
	buffer_printf(&writer->text, ",%" PRId64 ",%" PRId64 "]", place->offset, place->length);
}

int index_writer_finish(struct index_writer *writer, struct error *err)
{
	buffer_add_text(&writer->text, "\n}}\n");
	writer->fd = writer->partial_path ? open(writer->partial_path,
						 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
					  : open(writer->path, O_WRONLY | O_CLOEXEC);
	if (writer->fd < 0 || write_all(writer->fd, writer->text.data, writer->text.length) < 0 ||
	    (writer->partial_path && rename(writer->partial_path, final_path(writer)) < 0))
		return error_system(err, "cannot write %s: %m", writer->path);
	free(take(writer->partial_path));
	return 0;
}

void index_writer_free(struct index_writer *writer)
{
	if (writer->partial_path && writer->fd >= 0)
		unlink(writer->partial_path);
	close_descriptor(&writer->fd);
	free(take(writer->partial_path));
	free(take(writer->real_path));
	buffer_free(&writer->text);
}
