#include "cases/native/hdf5/driver.h"

#include <pthread.h>
#include <sys/param.h>

#include "base/text.h"
#include "cases/native/stores/location.h"

#define USUAL_BLOCK_BYTES (256 << 10)
#define SMALL_READ_BYTES (32 << 10)
#define MOST_CACHED_BYTES (64 << 20)
#define MOST_STRETCHES 1024
#define DRIVER_VALUE 511 /* The last of those that are set aside for unregistered drivers. */

struct stretch { /* The blocks that one request brought. */
	int64_t offset, length;
	uint8_t *data;
};

struct driven_file {
	H5FD_t public;
	char *location;
	int64_t bytes;
	haddr_t end_of_addresses;
	struct store_request request;
	ARRAY(struct stretch) cache; /* The most recently used is last. */
	int64_t cached_bytes;
};

/* Many builds of libhdf5 are not thread-safe, and the others hold one lock just like this. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
	struct store *store, *opener_store;
	struct driver_settings settings;
	const char *named_by_user;
	bool saw_foreign;
	ARRAY(struct driven_file *) files; /* Those that are open. */
	struct chunk_place *note;
	char *absent_name; /* See driver_take_absent. */
} driver;

static int64_t block_bytes(void)
{
	return driver.settings.block_bytes ? driver.settings.block_bytes : USUAL_BLOCK_BYTES;
}

static bool uses_blocks(const struct driven_file *file, int64_t length)
{
	return driver.settings.block_bytes ||
	       (length < SMALL_READ_BYTES && location_is_remote(file->location));
}

/* Where the request ends that brings all before `end`. */
static int64_t end_of_blocks(int64_t end)
{
	return (howmany(end, block_bytes()) + driver.settings.readahead_blocks) * block_bytes();
}

static struct stretch unlist(struct driven_file *file, struct stretch *stretch)
{
	struct stretch taken = *stretch;
	size_t after = (size_t)(file->cache.items + --file->cache.count - stretch);
	memmove(stretch, stretch + 1, after * sizeof *stretch);
	return taken;
}

static void drop_oldest(struct driven_file *file)
{
	struct stretch oldest = unlist(file, file->cache.items);
	file->cached_bytes -= oldest.length;
	free(oldest.data);
}

/* Keeps the answer to the file's request, taking over its memory. */
static const struct stretch *keep_answer(struct driven_file *file)
{
	struct store_request *answer = &file->request;
	file->cached_bytes += (int64_t)answer->data_bytes;
	while (file->cache.count &&
	       (file->cached_bytes > MOST_CACHED_BYTES || file->cache.count == MOST_STRETCHES))
		drop_oldest(file);
	struct stretch *stretch = array_push(&file->cache);
	*stretch = (struct stretch){ answer->range.offset, (int64_t)answer->data_bytes,
				     answer->memory.data };
	answer->memory = (struct pages){ 0 };
	return stretch;
}

static const struct stretch *find_cached(struct driven_file *file, int64_t offset)
{
	for (size_t i = file->cache.count; i--;) {
		struct stretch *stretch = &file->cache.items[i];
		if (offset < stretch->offset || offset >= stretch->offset + stretch->length)
			continue;
		struct stretch found = unlist(file, stretch);
		*(stretch = array_push(&file->cache)) = found;
		return stretch;
	}
	return NULL;
}

/* Stops short of any block that is cached already. */
static const struct stretch *fetch_blocks(struct driven_file *file, int64_t offset, int64_t end,
					  struct error *err)
{
	const struct driver_watcher *watcher = driver.settings.watcher;
	if (watcher && !watcher->may_fetch(watcher->user, offset, end)) {
		error_format(err, EXIT_BAD_INPUT, "a part of %s was left unread", file->location);
		return NULL;
	}
	int64_t first = offset - offset % block_bytes();
	int64_t stop = MIN(end_of_blocks(end), file->bytes);
	array_each(stretch, &file->cache)
		if (stretch->offset > offset)
			stop = MIN(stop, stretch->offset);
	struct store_range range = { file->location, first, stop - first };
	return store_read(driver.store, range, &file->request, err) < 0 ? NULL : keep_answer(file);
}

static int read_range(struct driven_file *file, int64_t offset, int64_t end, uint8_t *out,
		      struct error *err)
{
	bool in_blocks = uses_blocks(file, end - offset);
	while (offset < end) {
		const struct stretch *stretch = find_cached(file, offset);
		if (!stretch && !in_blocks) {
			struct store_range range = { file->location, offset, end - offset,
						     .into = out };
			return store_read(driver.store, range, &file->request, err);
		}
		if (!stretch && !(stretch = fetch_blocks(file, offset, end, err)))
			return -1;
		int64_t length = MIN(end, stretch->offset + stretch->length) - offset;
		memcpy(out, stretch->data + (offset - stretch->offset), (size_t)length);
		out += length;
		offset += length;
	}
	return 0;
}

static herr_t read_file(H5FD_t *public, H5FD_mem_t type, hid_t transfer, haddr_t address,
			size_t bytes, void *out)
{
	struct driven_file *file = (struct driven_file *)public;
	const struct driver_watcher *watcher = driver.settings.watcher;
	struct error err;
	(void)transfer;
	if (driver.note && type == H5FD_MEM_DRAW) {
		driver.note->kind = CHUNK_STORED;
		driver.note->offset = (int64_t)address;
		driver.note->length = (int64_t)bytes;
		buffer_add_text(&driver.note->location, file->location);
		return 0;
	}
	/* libhdf5 guesses how long some structures are, and expects zeros past the end. */
	int64_t offset = (int64_t)MIN(address, (haddr_t)file->bytes);
	size_t inside = MIN(bytes, (size_t)(file->bytes - offset));
	memset((uint8_t *)out + inside, 0, bytes - inside);
	int result = read_range(file, offset, offset + (int64_t)inside, out, &err);
	if (watcher)
		watcher->on_read(watcher->user, type, offset, (struct bytes){ out, inside },
				 result < 0 ? &err : NULL);
	if (result < 0)
		hdf5_blame(&err);
	return result;
}

static herr_t close_file(H5FD_t *public)
{
	struct driven_file *file = (struct driven_file *)public;
	size_t at = 0;
	while (driver.files.items[at] != file)
		at++;
	driver.files.items[at] = driver.files.items[--driver.files.count];
	array_each(stretch, &file->cache)
		free(stretch->data);
	array_free(&file->cache);
	store_request_free(&file->request);
	free(file->location);
	free(file);
	return 0;
}

/* The first request also tells the size, which saves a HEAD. */
static int begin_file(struct driven_file *file, struct error *err)
{
	bool is_remote = location_is_remote(file->location);
	if (!is_remote && driver.saw_foreign && !text_equal(file->location, driver.named_by_user))
		return error_input(err, "a remote file may not link to the local file %s",
				   file->location);
	driver.saw_foreign |= is_remote || driver.settings.is_foreign;
	struct store_range range = { file->location, 0, uses_blocks(file, 0) ? end_of_blocks(1) : 0,
				     .may_be_short = true };
	if (store_read(driver.store, range, &file->request, err) < 0)
		return -1;
	file->bytes = file->request.object_bytes;
	if (file->bytes < 0 &&
	    (file->bytes = store_keep_whole(driver.store, file->location, err)) < 0)
		return -1;
	keep_answer(file);
	return 0;
}

/* libhdf5 looks for one name in several folders, so a failure counts until that name is found. */
static void note_attempt(const char *location, bool opened)
{
	const char *slash = strrchr(location, '/'), *name = slash ? slash + 1 : location;
	if (!opened && !driver.absent_name)
		driver.absent_name = xstrdup(name);
	else if (opened && text_equal(name, driver.absent_name))
		free(take(driver.absent_name));
}

/* libhdf5 also comes here for external links and virtual datasets, trying several names each. */
static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t most_address)
{
	struct driven_file *file = xcalloc(1, sizeof *file);
	struct error err;
	(void)flags, (void)access, (void)most_address;
	file->location = xstrdup(name);
	*array_push(&driver.files) = file;
	bool opened = begin_file(file, &err) == 0;
	hdf5_blame(opened ? NULL : &err);
	note_attempt(name, opened);
	if (opened)
		return &file->public;
	close_file(&file->public);
	return NULL;
}

static int compare_files(const H5FD_t *one, const H5FD_t *other)
{
	return strcmp(((const struct driven_file *)one)->location,
		      ((const struct driven_file *)other)->location);
}

/* As libhdf5's own driver: small reads of a contiguous dataset are gathered. */
static herr_t tell_features(const H5FD_t *public, unsigned long *flags)
{
	(void)public;
	*flags = H5FD_FEAT_DATA_SIEVE;
	return 0;
}

static haddr_t get_end_of_addresses(const H5FD_t *public, H5FD_mem_t type)
{
	(void)type;
	return ((const struct driven_file *)public)->end_of_addresses;
}

static herr_t set_end_of_addresses(H5FD_t *public, H5FD_mem_t type, haddr_t address)
{
	(void)type;
	((struct driven_file *)public)->end_of_addresses = address;
	return 0;
}

static haddr_t get_end_of_file(const H5FD_t *public, H5FD_mem_t type)
{
	(void)type;
	return (haddr_t)((const struct driven_file *)public)->bytes;
}

static herr_t refuse_write(H5FD_t *public, H5FD_mem_t type, hid_t transfer, haddr_t address,
			   size_t bytes, const void *in)
{
	(void)public, (void)type, (void)transfer, (void)address, (void)bytes, (void)in;
	return -1;
}

static const H5FD_class_t driver_class = {
#ifdef H5FD_CLASS_VERSION
	.version = H5FD_CLASS_VERSION,
	.value = DRIVER_VALUE,
#endif
	.name = "netbench",
	.maxaddr = INT64_MAX,
	.fc_degree = H5F_CLOSE_WEAK,
	.open = open_file,
	.close = close_file,
	.cmp = compare_files,
	.query = tell_features,
	.get_eoa = get_end_of_addresses,
	.set_eoa = set_end_of_addresses,
	.get_eof = get_end_of_file,
	.read = read_file,
	.write = refuse_write,
	.fl_map = H5FD_FLMAP_DICHOTOMY,
};

hid_t driver_open(const char *location, struct store *store, struct driver_settings settings)
{
	static hid_t access;
	hdf5_start();
	if (!access) {
		access = H5Pcreate(H5P_FILE_ACCESS);
		H5Pset_driver(access, H5FDregister(&driver_class), NULL);
	}
	driver.store = store;
	driver.settings = settings;
	driver.named_by_user = location;
	hid_t file = H5Fopen(location, H5F_ACC_RDONLY, access);
	driver.named_by_user = NULL;
	return file;
}

bool driver_saw_foreign(void)
{
	return driver.saw_foreign;
}

char *driver_take_absent(void)
{
	return take(driver.absent_name);
}

void driver_enter(struct store *store)
{
	pthread_mutex_lock(&library_lock);
	H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* It may be a setting of each thread. */
	driver.opener_store = driver.store;
	driver.store = store;
}

void driver_leave(void)
{
	driver.store = driver.opener_store;
	pthread_mutex_unlock(&library_lock);
}

void driver_note_reads(struct chunk_place *place)
{
	driver.note = place;
}

void driver_supply_cached(struct chunk_place *place)
{
	if (place->kind != CHUNK_STORED || !location_is_remote(place->location.data))
		return;
	array_each(file, &driver.files) {
		const struct stretch *stretch = text_equal((*file)->location, place->location.data)
							? find_cached(*file, place->offset)
							: NULL;
		int64_t skipped = stretch ? place->offset - stretch->offset : 0;
		if (!stretch || place->length <= 0 || place->length > stretch->length - skipped)
			continue;
		buffer_add(&place->bytes, stretch->data + skipped, (size_t)place->length);
		place->kind = CHUNK_INLINE;
		return;
	}
}
