/*
 * The generators of an NWB session, alone, with its LINDI index, or as Zarr. Large series lie in
 * /acquisition and small ones in a processing module. They are written in turns, so that metadata
 * is strewn through the file as in a real recording, which is what makes it slow to open remotely.
 */
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/random.h"
#include "base/text.h"
#include "cases/native/hdf5/index.h"
#include "cases/native/hdf5/write.h"
#include "cases/native/references/unpack.h"

#define FILE_NAME "session.nwb"
#define DATE "2025-01-01T00:00:00+00:00"
#define RATE_HZ 30000.0
#define USUAL_SERIES 4
#define USUAL_GROUPS 100
#define USUAL_CHUNK_ROWS 10000
#define MOST_SERIES 100000
#define SMALL_SERIES_ROWS 200
#define SMALL_SERIES_DISK_BYTES 16384

/* Once something fails, the rest does nothing, so that a description reads straight down. */
struct session {
	const struct spec *spec;
	const char *label;
	uint64_t id_state;
	struct error *err;
	bool failed;
};

static hid_t checked(struct session *session, hid_t id, const char *name)
{
	if (id < 0 && !session->failed)
		session->failed = hdf5_error(session->err, "cannot write '%s'", name);
	return id;
}

static hid_t text_type(void)
{
	hid_t type = H5Tcopy(H5T_C_S1);
	H5Tset_size(type, H5T_VARIABLE);
	H5Tset_cset(type, H5T_CSET_UTF8);
	return type;
}

static void set_attribute(struct session *session, hid_t object, const char *name, hid_t type,
			  const void *value)
{
	scoped_hid hid_t space = H5Screate(H5S_SCALAR);
	scoped_hid hid_t attribute = checked(
		session, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT), name);
	checked(session, H5Awrite(attribute, type, value), name);
}

static void set_text(struct session *session, hid_t object, const char *name, const char *text)
{
	scoped_hid hid_t type = text_type();
	set_attribute(session, object, name, type, &text);
}

static void set_number(struct session *session, hid_t object, const char *name, double number)
{
	set_attribute(session, object, name, H5T_NATIVE_DOUBLE, &number);
}

/* A dataset of one value: a scalar with `rank` 0, or a list with 1. */
static hid_t add_value(struct session *session, hid_t group, const char *name, int rank, hid_t type,
		       const void *value)
{
	scoped_hid hid_t space = H5Screate_simple(rank, &(hsize_t){ 1 }, NULL);
	scoped_hid hid_t creation = hdf5_timeless_properties(H5P_DATASET_CREATE);
	hid_t dataset = checked(
		session, H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT),
		name);
	checked(session, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value), name);
	return dataset;
}

static void add_text(struct session *session, hid_t group, const char *name, int rank,
		     const char *text)
{
	scoped_hid hid_t type = text_type();
	H5Dclose(add_value(session, group, name, rank, type, &text));
}

static hid_t add_group(struct session *session, hid_t parent, const char *name)
{
	scoped_hid hid_t creation = hdf5_timeless_properties(H5P_GROUP_CREATE);
	return checked(session, H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT), name);
}

static void set_type(struct session *session, hid_t object, const char *type)
{
	uint64_t high = random_next(&session->id_state), low = random_next(&session->id_state);
	scoped_free char *uuid = xasprintf(
		"%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-8%03" PRIx64 "-%012" PRIx64, high >> 32,
		high >> 16 & 0xffff, high & 0xfff, low >> 52, low & UINT64_C(0xffffffffffff));
	set_text(session, object, "namespace", "core");
	set_text(session, object, "neurodata_type", type);
	set_text(session, object, "object_id", uuid);
}

static void add_series(struct session *session, hid_t parent, const char *name,
		       const struct spec *spec, int64_t number)
{
	struct dataset_plan plan;
	scoped_hid hid_t series = add_group(session, parent, name);
	if (session->failed ||
	    (session->failed = dataset_plan_init(&plan, spec, number, session->err)))
		return;
	scoped_hid hid_t data =
		hdf5_write_dataset(series, "data", &plan, session->label, session->err);
	session->failed = data < 0;
	set_type(session, series, "TimeSeries");
	set_text(session, series, "description", "generated samples");
	set_text(session, series, "comments", "no comments");
	set_text(session, data, "unit", "volts");
	set_number(session, data, "conversion", 1);
	set_number(session, data, "offset", 0);
	set_number(session, data, "resolution", -1);
	scoped_hid hid_t start =
		add_value(session, series, "starting_time", 0, H5T_NATIVE_DOUBLE, &(double){ 0 });
	set_text(session, start, "unit", "seconds");
	set_number(session, start, "rate", RATE_HZ);
}

static void add_all_series(struct session *session, hid_t acquisition, hid_t module)
{
	const struct spec *spec = session->spec;
	struct spec small = *spec;
	small.shape = (struct shape){ 1, { SMALL_SERIES_ROWS } };
	small.chunks.rank = 0;
	small.codec = "none";
	for (int64_t large = 0, trial = 0; large < spec->datasets && !session->failed; large++) {
		scoped_free char *name = xasprintf("series_%" PRId64, large);
		add_series(session, acquisition, large ? name : "accelerometer", spec, large);
		for (; trial < spec->groups * (large + 1) / spec->datasets; trial++) {
			scoped_free char *inner = xasprintf("trial_%05" PRId64, trial);
			add_series(session, module, inner, &small, spec->datasets + trial);
		}
	}
}

static int fill_session(struct session *session, hid_t file)
{
	static const char *const empty_groups[] = {
		"analysis",	     "general", "processing", "stimulus", "stimulus/presentation",
		"stimulus/templates"
	};
	set_type(session, file, "NWBFile");
	set_text(session, file, "nwb_version", "2.6.0");
	add_text(session, file, "identifier", 0, "netbench");
	add_text(session, file, "session_description", 0, "generated by netbench");
	add_text(session, file, "session_start_time", 0, DATE);
	add_text(session, file, "timestamps_reference_time", 0, DATE);
	add_text(session, file, "file_create_date", 1, DATE);
	for (size_t i = 0; i < ARRAY_LENGTH(empty_groups); i++)
		H5Gclose(add_group(session, file, empty_groups[i]));
	scoped_hid hid_t acquisition = add_group(session, file, "acquisition");
	scoped_hid hid_t module = add_group(session, file, "processing/trials");
	set_type(session, module, "ProcessingModule");
	set_text(session, module, "description", "a short series for each trial");
	add_all_series(session, acquisition, module);
	return session->failed ? -1 : 0;
}

static int write_nwb(const struct spec *spec, const char *path, const char *label,
		     struct error *err)
{
	struct session session = { spec, label, (uint64_t)spec->seed, err };
	hid_t file = hdf5_create_file(path, err);
	return file < 0 ? -1 : hdf5_finish_file(file, fill_session(&session, file), err);
}

/* The index names the file by a relative path, since the folder may be served on any port. */
static int write_lindi(const struct spec *spec, const char *path, const char *label,
		       struct error *err)
{
	scoped_free char *nwb = xasprintf("%s/" FILE_NAME, path);
	scoped_free char *index = xasprintf("%s.lindi.json", nwb);
	struct hdf5_file file;
	if (mkdir(path, 0777) < 0)
		return error_system(err, "cannot create %s: %m", path);
	if (write_nwb(spec, nwb, label, err) < 0)
		return -1;
	struct store *store = store_new(&(struct store_settings)STORE_DEFAULTS);
	int result = hdf5_file_open(&file, nwb, store, (struct driver_settings){ 0 }, err);
	if (result == 0)
		result = hdf5_write_index(&file, "./" FILE_NAME, store, index,
					  &(struct contents){ 0 }, err);
	hdf5_file_close(&file);
	store_free(store);
	return result;
}

/* The index is a Zarr hierarchy already, so this has the very chunks of the HDF5 file. */
static int write_nwb_zarr(const struct spec *spec, const char *path, const char *label,
			  struct error *err)
{
	scoped_free char *source = xasprintf("%s/.source", path);
	scoped_free char *index = xasprintf("%s/" FILE_NAME ".lindi.json", source);
	scoped_free char *store = xasprintf("%s/" FILE_NAME ".zarr", path); /* A key in a bucket. */
	if (mkdir(path, 0777) < 0)
		return error_system(err, "cannot create %s: %m", path);
	if (write_lindi(spec, source, label, err) < 0 || index_unpack(index, store, err) < 0)
		return -1;
	return remove_tree(source) < 0 ? error_system(err, "cannot remove %s: %m", source) : 0;
}

static int check_nwb(struct spec *spec, struct error *err)
{
	struct dataset_plan plan;
	if (!spec->shape.rank)
		spec->shape = (struct shape){ 2, { 300000, 3 } };
	if (!spec->chunks.rank) {
		spec->chunks = spec->shape;
		spec->chunks.size[0] = USUAL_CHUNK_ROWS;
	}
	spec->datasets = spec->datasets == SPEC_UNSET ? USUAL_SERIES : spec->datasets;
	spec->groups = spec->groups == SPEC_UNSET ? USUAL_GROUPS : spec->groups;
	spec->dtype = spec->dtype ? spec->dtype : "int16";
	spec->codec = spec->codec ? spec->codec : "gzip";
	spec->values = spec->values ? spec->values : "waves";
	if (spec->shape.rank > 4)
		return error_input(err, "shape: a TimeSeries has at most 4 axes");
	if (!spec->datasets || spec->datasets > MOST_SERIES || spec->groups > MOST_SERIES)
		return error_input(err, "'datasets' takes 1 to %d, and 'groups' 0 to %d",
				   MOST_SERIES, MOST_SERIES);
	return dataset_plan_init(&plan, spec, 0, err);
}

static int64_t size_of_nwb(const struct spec *spec)
{
	return hdf5_disk_bytes(spec, spec->datasets) + spec->groups * SMALL_SERIES_DISK_BYTES;
}

static int64_t size_of_nwb_zarr(const struct spec *spec)
{
	return 2 * size_of_nwb(spec);
}

#define NWB_KEYS "shape chunks dtype codec level values seed datasets groups"

const struct generator generator_nwb = { "nwb", NWB_KEYS, .check = check_nwb,
					 .disk_bytes = size_of_nwb, .write = write_nwb };
const struct generator generator_lindi = { "lindi", NWB_KEYS, .check = check_nwb,
					   .disk_bytes = size_of_nwb, .write = write_lindi };
const struct generator generator_nwb_zarr = { "nwb-zarr", NWB_KEYS, .check = check_nwb,
					      .disk_bytes = size_of_nwb_zarr,
					      .write = write_nwb_zarr };
