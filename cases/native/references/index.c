#include "cases/native/references/index.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/text.h"
#include "cases/native/references/scanner.h"
#include "cases/native/stores/location.h"

#define MOST_URL_BYTES 65536
#define BASE64_PREFIX "base64:"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void index_free(struct index *index)
{
	tar_free(&index->tar);
	map_free(&index->references);
	map_free(&index->templates);
	buffer_free(&index->last_url);
	buffer_free(&index->last_location);
}

static bool note_value(void *map, const struct buffer *key, struct scanner *value)
{
	map_put(map, key->data, key->length)->value = (void *)value->at;
	return scan_skip(value);
}

struct parsing {
	struct index *index;
	struct map bare; /* Version 0 is the references alone, with no "refs" around them. */
	bool has_refs, has_rules;
};

static bool note_section(void *user, const struct buffer *key, struct scanner *value)
{
	struct parsing *parsing = user;
	struct scanner inside = *value;
	bool is_object = scan_peek(value) == '{';
	if (is_object && text_equal(key->data, "refs")) {
		parsing->has_refs = true;
		return scan_object(value, note_value, &parsing->index->references);
	}
	if (is_object && text_equal(key->data, "templates"))
		return scan_object(value, note_value, &parsing->index->templates);
	if (text_equal(key->data, "gen") && scan_char(&inside, '['))
		parsing->has_rules = scan_peek(&inside) != ']';
	return note_value(&parsing->bare, key, value);
}

int index_parse(struct index *index, struct bytes text, struct error *err)
{
	const char *start = (const char *)text.data;
	struct scanner scanner = { start, index->text_end = start + text.length };
	struct parsing parsing = { index };
	if (text.length > 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0)
		scanner.at += 3;
	bool is_json = scan_object(&scanner, note_section, &parsing) && !scan_peek(&scanner);
	if (parsing.has_refs)
		map_free(&parsing.bare);
	else
		index->references = parsing.bare;
	if (!is_json && text.length && scanner.at == scanner.end)
		return error_input(err, "its JSON ends too soon; is it truncated?");
	if (!is_json)
		return error_input(err,
				   "it is not a reference index: its JSON is invalid at byte %td",
				   scanner.at - start);
	if (parsing.has_rules)
		return error_input(err,
				   "its 'gen' rules are not supported; expand them with fsspec");
	return 0;
}

static int fill_templates(const struct index *index, const char *url, struct buffer *out,
			  struct error *err)
{
	scoped_buffer struct buffer meaning = { 0 };
	for (const char *open, *close; (open = strstr(url, "{{")) && (close = strstr(open, "}}"));
	     url = close + 2) {
		const char *name = open + 2 + strspn(open + 2, " "), *name_end = close;
		while (name_end > name && name_end[-1] == ' ')
			name_end--;
		struct scanner value = {
			map_get(&index->templates, name, (size_t)(name_end - name)), index->text_end
		};
		if (!value.at || !scan_string(&value, &meaning))
			return error_input(err, "it has no plain template '%.*s'",
					   (int)(name_end - name), name);
		buffer_add(out, url, (size_t)(open - url));
		buffer_add_text(out, meaning.data);
		if (out->length > MOST_URL_BYTES)
			return error_input(err, "a URL exceeds the limit of %d bytes",
					   MOST_URL_BYTES);
	}
	buffer_add_text(out, url);
	return 0;
}

/* A token in the index's query is kept, as it is for the keys of a Zarr store. */
static void place_beside(const char *location, const char *name, struct buffer *out)
{
	size_t path_bytes = strcspn(location, location_is_http(location) ? "?#" : "");
	const char *slash = memrchr(location, '/', path_bytes);
	scoped_free char *folder = slash ? xasprintf("%.*s%s", (int)(slash - location), location,
						     location + path_bytes)
					 : xstrdup(".");
	location_join(out, folder, text_starts_with(name, "./") ? name + 2 : name);
}

int index_resolve(const struct index *index, const char *url, struct buffer *out, struct error *err)
{
	scoped_buffer struct buffer filled = { 0 };
	bool from_server = location_is_remote(index->location);
	out->length = 0;
	if (fill_templates(index, url, &filled, err) < 0)
		return -1;
	url = buffer_text(&filled);
	if (!*url)
		return error_input(err, "its URL is empty");
	bool is_relative = !location_is_remote(url) && location_path(url) == url && *url != '/';
	if (is_relative)
		place_beside(index->location, url, out);
	/* kerchunk writes a path as it was given, relative to where it ran. */
	if (!is_relative || (!from_server && access(location_path(out->data), F_OK) < 0 &&
			     access(url, F_OK) == 0)) {
		out->length = 0;
		buffer_add_text(out, url);
	}
	if (from_server && !location_is_remote(out->data))
		return error_input(err, "an index from a server may not name the local file %s",
				   url);
	return 0;
}

static int place_in_archive(const struct index *index, const char *name, struct chunk_place *place,
			    struct error *err)
{
	const struct tar_member *member = tar_find(&index->tar, name, err);
	if (!member)
		return -1;
	if (place->length == STORE_TO_END)
		place->length = member->length;
	if (place->offset + place->length > member->length)
		return error_input(err,
				   "it reaches past the end of '%s', which has %" PRId64 " bytes",
				   name, member->length);
	place->offset += member->offset;
	buffer_add_text(&place->location, index->location);
	return 0;
}

/* [url] or [url, offset, length] */
static int take_range(struct index *index, struct scanner *value, struct chunk_place *place,
		      struct error *err)
{
	scoped_buffer struct buffer url = { 0 };
	place->kind = CHUNK_STORED;
	place->length = STORE_TO_END;
	if (!scan_string(value, &url) ||
	    (scan_char(value, ',') &&
	     !(scan_count(value, &place->offset) && scan_char(value, ',') &&
	       scan_count(value, &place->length))) ||
	    !scan_char(value, ']'))
		return error_input(err, "expected [url] or [url, offset, length]");
	if (index->tar.members.count && text_starts_with(url.data, "./"))
		return place_in_archive(index, url.data + 2, place, err);
	if (!text_equal(url.data, index->last_url.data)) {
		buffer_free(&index->last_url);
		if (index_resolve(index, url.data, &index->last_location, err) < 0)
			return -1;
		buffer_add_text(&index->last_url, url.data);
	}
	buffer_add_text(&place->location, index->last_location.data);
	return 0;
}

static int decode_base64(struct buffer *bytes, struct error *err)
{
	const char *text = bytes->data + strlen(BASE64_PREFIX);
	size_t length = base64_decoded_bytes(text);
	if (!base64_decode(text, (uint8_t *)bytes->data, length))
		return error_input(err, "it is not valid base64");
	buffer_set_length(bytes, length);
	return 0;
}

static int take_value(struct index *index, struct scanner *value, struct chunk_place *place,
		      struct error *err)
{
	if (scan_char(value, '['))
		return take_range(index, value, place, err);
	const char *start = value->at;
	place->kind = CHUNK_INLINE;
	if (scan_peek(value) == '{' && scan_skip(value)) {
		buffer_add(&place->bytes, start, (size_t)(value->at - start));
		return 0;
	}
	if (!scan_string(value, &place->bytes))
		return error_input(err, "expected a list, a string or an object");
	return text_starts_with(place->bytes.data, BASE64_PREFIX)
		       ? decode_base64(&place->bytes, err)
		       : 0;
}

int index_look_up(struct index *index, const char *key, struct chunk_place *place,
		  struct error *err)
{
	struct scanner value = { map_get(&index->references, key, strlen(key)), index->text_end };
	if (!value.at)
		return 0;
	if (take_value(index, &value, place, err) < 0)
		return error_prefix(err, "reference '%s' in %s", key, index->location);
	if (place->kind == CHUNK_INLINE)
		buffer_printf(&place->location, "'%s' in %s", key, index->location);
	return 0;
}
