/* What a plan means in codecs and in metadata. */
#include <inttypes.h>

#include "base/text.h"
#include "cases/native/zarr/write.h"

#define ZFP_ACCURACY_MODE 4
#define ZFP_LOSSLESS_MODE 5

static const struct recipe {
	const char *name, *codec;
	const char *compressor; /* Inside blosc. */
	int usual_level, most_level;
	bool from_numcodecs; /* Version 3 has no such codec of its own. */
} recipes[] = {
	{ "none" },
	{ "zstd", "zstd", NULL, 3, 22 },
	{ "blosc", "blosc", "zstd", 5, 9 },
	{ "blosc-zstd", "blosc", "zstd", 5, 9 },
	{ "blosc-lz4", "blosc", "lz4", 5, 9 },
	{ "gzip", "gzip", NULL, 1, 9 },
	{ "zlib", "zlib", NULL, 1, 9, true },
	{ "lz4", "lz4", .from_numcodecs = true },
	{ "zfp", "zfpy", .from_numcodecs = true },
};

static const struct recipe *find_recipe(const char *name, struct error *err)
{
	struct suggestion near = { .word = name };
	scoped_buffer struct buffer known = { 0 };
	for (size_t i = 0; i < ARRAY_LENGTH(recipes); i++) {
		if (text_equal(name, recipes[i].name))
			return &recipes[i];
		suggestion_offer(&near, recipes[i].name);
		buffer_printf(&known, "%s%s", i ? ", " : "use one of ", recipes[i].name);
	}
	error_format(err, EXIT_BAD_INPUT, "codec: unknown codec '%s'; %s", name,
		     suggestion_hint(&near, "", known.data).text);
	return NULL;
}

/* A suite may give a level beside a codec that is a parameter, so one with no levels ignores it. */
static int level_of(const struct zarr_plan *plan, const struct recipe *recipe)
{
	return plan->level == SPEC_UNSET || !recipe->most_level ? recipe->usual_level
								: (int)plan->level;
}

static bool is_zfp(const struct recipe *recipe)
{
	return text_equal(recipe->codec, "zfpy");
}

int zarr_plan_codecs(const struct zarr_plan *plan, struct codec_chain *chain, struct error *err)
{
	const struct recipe *recipe = find_recipe(plan->codec, err);
	struct dtype dtype = plan->dtype;
	if (!recipe || !recipe->codec)
		return recipe ? 0 : -1;
	if (recipe->most_level && plan->level > recipe->most_level)
		return error_input(err, "level: %s goes up to %d", recipe->name,
				   recipe->most_level);
	if (is_zfp(recipe) &&
	    (dtype.kind != 'f' || dtype.bytes < 4 || dtype.big_endian || plan->shape.rank > 4))
		return error_input(err, "codec: zfp takes float32 or float64, in up to 4 axes");
	struct codec_step *step = codec_chain_add(chain, recipe->codec, NULL, dtype, err);
	if (!step)
		return -1;
	step->level = level_of(plan, recipe);
	step->compressor = recipe->compressor;
	step->tolerance = plan->tolerance;
	step->shape = plan->chunks;
	return 0;
}

static void add_settings(struct buffer *out, const struct zarr_plan *plan,
			 const struct recipe *recipe)
{
	int level = level_of(plan, recipe);
	if (recipe->compressor) {
		buffer_printf(out, "\"cname\": \"%s\", \"clevel\": %d, \"blocksize\": 0, ",
			      recipe->compressor, level);
		if (plan->version == 2)
			buffer_add_text(out, "\"shuffle\": 1");
		else
			buffer_printf(out, "\"shuffle\": \"shuffle\", \"typesize\": %zu",
				      plan->dtype.bytes);
	} else if (is_zfp(recipe)) {
		bool lossy = plan->tolerance > 0;
		buffer_printf(out, "\"mode\": %d, \"tolerance\": %.15g",
			      lossy ? ZFP_ACCURACY_MODE : ZFP_LOSSLESS_MODE,
			      lossy ? plan->tolerance : -1);
	} else if (!recipe->most_level) {
		buffer_add_text(out, "\"acceleration\": 1");
	} else {
		bool has_flag = plan->version == 3 && text_equal(recipe->codec, "zstd");
		buffer_printf(out, "\"level\": %d%s", level,
			      has_flag ? ", \"checksum\": false" : "");
	}
}

static void add_shape(struct buffer *out, const char *key, const struct shape *shape)
{
	buffer_printf(out, "\"%s\": [", key);
	for (int axis = 0; axis < shape->rank; axis++)
		buffer_printf(out, "%s%" PRId64, axis ? ", " : "", shape->size[axis]);
	buffer_add_char(out, ']');
}

static void add_v2(struct buffer *out, const struct zarr_plan *plan, const struct recipe *recipe)
{
	add_shape(out, "chunks", &plan->chunks);
	buffer_printf(out,
		      ",\n \"dtype\": \"%s\", \"order\": \"C\", \"dimension_separator\": \"%c\",\n"
		      " \"filters\": null, \"compressor\": ",
		      dtype_code(plan->dtype).text, plan->separator);
	if (!recipe->codec) {
		buffer_add_text(out, "null");
		return;
	}
	buffer_printf(out, "{\"id\": \"%s\", ", recipe->codec);
	add_settings(out, plan, recipe);
	buffer_add_char(out, '}');
}

#define BYTES_CODEC "{\"name\": \"bytes\", \"configuration\": {\"endian\": \"%s\"}}"

static void add_v3_codecs(struct buffer *out, const struct zarr_plan *plan,
			  const struct recipe *recipe)
{
	buffer_add_text(out, "\"codecs\": [");
	if (!is_zfp(recipe)) /* It takes the array itself. */
		buffer_printf(out, BYTES_CODEC "%s", plan->dtype.big_endian ? "big" : "little",
			      recipe->codec ? ", " : "");
	if (recipe->codec) {
		buffer_printf(out, "{\"name\": \"%s%s\", \"configuration\": {",
			      recipe->from_numcodecs ? "numcodecs." : "", recipe->codec);
		add_settings(out, plan, recipe);
		buffer_add_text(out, "}}");
	}
	buffer_add_char(out, ']');
}

static void add_v3(struct buffer *out, const struct zarr_plan *plan, const struct recipe *recipe)
{
	buffer_printf(out, "\"node_type\": \"array\", \"data_type\": \"%s\",\n ",
		      dtype_name(plan->dtype).text);
	if (plan->axes_json)
		buffer_printf(out, "\"dimension_names\": %s,\n ", plan->axes_json);
	buffer_add_text(out, "\"chunk_grid\": {\"name\": \"regular\", \"configuration\": {");
	add_shape(out, "chunk_shape", plan->shards.rank ? &plan->shards : &plan->chunks);
	buffer_printf(out,
		      "}},\n \"chunk_key_encoding\": {\"name\": \"default\", "
		      "\"configuration\": {\"separator\": \"%c\"}},\n ",
		      plan->separator);
	if (plan->shards.rank) {
		buffer_add_text(
			out, "\"codecs\": [{\"name\": \"sharding_indexed\", \"configuration\": {");
		add_shape(out, "chunk_shape", &plan->chunks);
		buffer_printf(out,
			      ", \"index_location\": \"end\",\n  \"index_codecs\": [" BYTES_CODEC
			      ", {\"name\": \"crc32c\"}],\n  ",
			      "little");
	}
	add_v3_codecs(out, plan, recipe);
	if (plan->shards.rank)
		buffer_add_text(out, "}}]");
}

char *zarr_plan_metadata(const struct zarr_plan *plan)
{
	struct buffer out = { 0 };
	struct error unused;
	const struct recipe *recipe = find_recipe(plan->codec, &unused);
	buffer_printf(&out, "{\"zarr_format\": %d, \"fill_value\": %s, ", plan->version,
		      plan->fill_json);
	add_shape(&out, "shape", &plan->shape);
	buffer_add_text(&out, ", ");
	(plan->version == 2 ? add_v2 : add_v3)(&out, plan, recipe ? recipe : recipes);
	buffer_add_text(&out, "}\n");
	return buffer_take(&out);
}
