/* The generators of plain Zarr arrays, and of seismic volumes in MDIO's layout. */
#include <sys/param.h>

#include "base/text.h"
#include "cases/native/generate/values.h"
#include "cases/native/zarr/write.h"

#define USUAL_CHUNK_ITEMS (1 << 21) /* 128 on each of three axes, as MDIO has it. */
#define MDIO_ATTRIBUTES                                                  \
	"{\"name\": \"PostStack3DDepth\", \"apiVersion\": \"1.0.0\", "   \
	"\"createdOn\": \"2025-01-01 00:00:00+00:00\", \"attributes\": " \
	"{\"surveyType\": \"3D\", \"gatherType\": \"stacked\", "         \
	"\"defaultVariableName\": \"amplitude\"}}"
#define BIN_METRES 12.5

extern const struct generator generator_zarr2, generator_mdio;

static void fill_values(const void *user, const int64_t *origin, const struct shape *box,
			uint8_t *out)
{
	values_fill(user, origin, box, out);
}

static const char *zero_of(struct dtype dtype)
{
	return dtype.kind == 'b' ? "false" : dtype.kind == 'c' ? "[0.0, 0.0]" : "0";
}

/* The plan points at `values`. */
static int plan_samples(const struct spec *spec, struct zarr_plan *plan, struct values *values,
			struct error *err)
{
	bool is_mdio = spec->generator == &generator_mdio;
	int version = spec->generator == &generator_zarr2 || spec->zarr_format == 2 ? 2 : 3;
	struct dtype dtype;
	if (dtype_parse(spec->dtype, &dtype, err) < 0)
		return error_prefix(err, "dtype");
	*plan = (struct zarr_plan){
		.version = version,
		.separator = version == 3 || is_mdio ? '/' : '.',
		.dtype = dtype,
		.shape = spec->shape,
		.chunks = spec->chunks,
		.shards = spec->shards,
		.fill_json = is_mdio && dtype.kind == 'f' ? "\"NaN\"" : zero_of(dtype),
		.axes_json = is_mdio ? "[\"inline\", \"crossline\", \"depth\"]" : NULL,
		.codec = spec->codec,
		.level = spec->level,
		.tolerance = spec->tolerance,
		.fill = fill_values,
		.user = values,
	};
	return values_init(values, spec->values, spec->seed, dtype, &spec->shape, err);
}

static struct shape usual_chunks(const struct shape *shape)
{
	struct shape chunks = *shape;
	int64_t side = INT64_C(1) << MAX(__builtin_ctz(USUAL_CHUNK_ITEMS) / shape->rank, 0);
	for (int axis = 0; axis < shape->rank; axis++)
		chunks.size[axis] = MIN(shape->size[axis], side);
	return chunks;
}

static int check_zarr(struct spec *spec, struct error *err)
{
	struct zarr_plan plan;
	struct values values;
	if (!spec->shape.rank)
		return error_input(err, "it needs a 'shape', such as [256, 256, 256]");
	if (!spec->chunks.rank)
		spec->chunks = usual_chunks(spec->shards.rank ? &spec->shards : &spec->shape);
	spec->dtype = spec->dtype ? spec->dtype : "uint16";
	spec->codec = spec->codec ? spec->codec : "none";
	spec->values = spec->values ? spec->values : "waves";
	return plan_samples(spec, &plan, &values, err) < 0 ? -1 : zarr_plan_check(&plan, err);
}

static int64_t size_of_zarr(const struct spec *spec)
{
	struct zarr_plan plan;
	struct values values;
	struct error unused;
	return plan_samples(spec, &plan, &values, &unused) < 0 ? 0 : zarr_plan_disk_bytes(&plan);
}

static int write_zarr(const struct spec *spec, const char *path, const char *label,
		      struct error *err)
{
	struct zarr_plan plan;
	struct values values;
	if (plan_samples(spec, &plan, &values, err) < 0)
		return -1;
	return zarr_plan_write(&plan, path, label, err);
}

static int check_mdio(struct spec *spec, struct error *err)
{
	if (spec->shape.rank && spec->shape.rank != 3)
		return error_input(err,
				   "shape: mdio takes three sizes: inline, crossline and depth");
	if (spec->zarr_format == SPEC_UNSET)
		spec->zarr_format = 3;
	if (spec->zarr_format != 2 && spec->zarr_format != 3)
		return error_input(err, "'zarr_format' takes 2 or 3");
	spec->dtype = spec->dtype ? spec->dtype : "float32";
	spec->codec = spec->codec ? spec->codec : "blosc";
	return check_zarr(spec, err);
}

/* The arrays beside the samples. Each runs over the axes from `first_axis`. */
static const struct companion {
	const char *name, *axes_json;
	struct dtype dtype;
	int first_axis, rank;
	int counted_axis; /* Of its own: the one that its values grow along. */
} companions[] = {
	{ "inline", "[\"inline\"]", { 'i', 4 }, 0, 1 },
	{ "crossline", "[\"crossline\"]", { 'i', 4 }, 1, 1 },
	{ "depth", "[\"depth\"]", { 'i', 4 }, 2, 1 },
	{ "trace_mask", "[\"inline\", \"crossline\"]", { 'b', 1 }, 0, 2 },
	{ "cdp_x", "[\"inline\", \"crossline\"]", { 'f', 8 }, 0, 2 },
	{ "cdp_y", "[\"inline\", \"crossline\"]", { 'f', 8 }, 0, 2, 1 },
};

static void fill_companion(const void *user, const int64_t *origin, const struct shape *box,
			   uint8_t *out)
{
	const struct companion *companion = user;
	for (int64_t number = 0, count = shape_bytes(box, 1); number < count; number++) {
		int64_t index[MAX_RANK];
		shape_unravel(box, number, index);
		int64_t step = origin[companion->counted_axis] + index[companion->counted_axis];
		int32_t label = (int32_t)(step + 1);
		double metres = (double)step * BIN_METRES;
		if (companion->dtype.kind == 'b')
			out[number] = 1;
		else if (companion->dtype.kind == 'i')
			memcpy(out + number * sizeof label, &label, sizeof label);
		else
			memcpy(out + number * sizeof metres, &metres, sizeof metres);
	}
}

static struct zarr_plan plan_companion(const struct zarr_plan *samples,
				       const struct companion *companion)
{
	struct zarr_plan plan = { samples->version,
				  '/',
				  companion->dtype,
				  { companion->rank },
				  .fill_json = zero_of(companion->dtype),
				  .axes_json = companion->axes_json,
				  .codec = "gzip",
				  .level = SPEC_UNSET,
				  .fill = fill_companion,
				  .user = companion };
	for (int axis = 0; axis < companion->rank; axis++)
		plan.shape.size[axis] = samples->shape.size[companion->first_axis + axis];
	plan.chunks = usual_chunks(&plan.shape);
	return plan;
}

/* Version 2 keeps the names of axes in attributes, and gathers all metadata in `consolidated`. */
static int write_variable(const struct zarr_plan *plan, const char *root, const char *name,
			  const char *label, struct buffer *consolidated, struct error *err)
{
	scoped_free char *folder = xasprintf("%s/%s", root, name);
	scoped_free char *metadata = zarr_plan_metadata(plan);
	scoped_free char *attributes = xasprintf("{\"_ARRAY_DIMENSIONS\": %s}\n", plan->axes_json);
	buffer_printf(consolidated, ", \"%s/.zarray\": %s, \"%s/.zattrs\": %s", name, metadata,
		      name, attributes);
	if (plan->version == 2 && zarr_write_text(folder, ".zattrs", attributes, err) < 0)
		return -1;
	return zarr_plan_write(plan, folder, label, err);
}

static int write_mdio(const struct spec *spec, const char *path, const char *label,
		      struct error *err)
{
	scoped_buffer struct buffer consolidated = { 0 };
	struct zarr_plan samples;
	struct values values;
	buffer_add_text(&consolidated,
			"{\"zarr_consolidated_format\": 1, \"metadata\": {"
			"\".zgroup\": {\"zarr_format\": 2}, \".zattrs\": " MDIO_ATTRIBUTES "\n");
	if (plan_samples(spec, &samples, &values, err) < 0 ||
	    write_variable(&samples, path, "amplitude", label, &consolidated, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LENGTH(companions); i++) {
		struct zarr_plan plan = plan_companion(&samples, &companions[i]);
		if (write_variable(&plan, path, companions[i].name, label, &consolidated, err) < 0)
			return -1;
	}
	buffer_add_text(&consolidated, "}}\n");
	if (samples.version == 3)
		return zarr_write_text(path, "zarr.json",
				       "{\"zarr_format\": 3, \"node_type\": \"group\", "
				       "\"attributes\": " MDIO_ATTRIBUTES "}\n",
				       err);
	if (zarr_write_text(path, ".zgroup", "{\"zarr_format\": 2}\n", err) < 0 ||
	    zarr_write_text(path, ".zattrs", MDIO_ATTRIBUTES "\n", err) < 0)
		return -1;
	return zarr_write_text(path, ".zmetadata", consolidated.data, err);
}

#define ARRAY_KEYS "shape chunks dtype codec level tolerance values seed"

const struct generator generator_zarr2 = { "zarr2", ARRAY_KEYS, .check = check_zarr,
					   .disk_bytes = size_of_zarr, .write = write_zarr };
const struct generator generator_zarr3 = { "zarr3", ARRAY_KEYS " shards", .check = check_zarr,
					   .disk_bytes = size_of_zarr, .write = write_zarr };
const struct generator generator_mdio = { "mdio", ARRAY_KEYS " zarr_format", .check = check_mdio,
					  .disk_bytes = size_of_zarr, .write = write_mdio };
