/*
 * A module enters sys.modules before its code runs, when it has no version yet. At the end of its
 * import Python moves it to the end of that dictionary, which we see as a change, and look again.
 */
#include "process/python_modules.h"

#include "base/text.h"
#include "process/python_files.h"
#include "process/python_object.h"

#define OBJECT_TYPE_AT 8
#define MODULE_DICT_AT 16
#define SETTLED 1
#define FIRST_ATTRIBUTES 12 /* The import system sets __file__ among these. */

struct scan {
	struct python_modules *modules;
	const struct python *python;
	python_module_fn *on_module;
	void *user;
};

/* Attributes' names are interned, so each is read once and then known by its address. */
static const char *attribute_name(const struct scan *scan, uint64_t key)
{
	struct map_entry *entry = map_put(&scan->modules->names, &key, sizeof key);
	if (!entry->value)
		entry->value = python_text(scan->python, key);
	return entry->value;
}

/* The caller frees it. NULL if the first `most` attributes have no such text. */
static char *text_attribute(const struct scan *scan, const struct python_dict *attributes,
			    size_t most, const char *name)
{
	for (size_t i = 0; i < attributes->count && i < most; i++) {
		struct python_entry entry = attributes->items[i];
		if (!text_equal(attribute_name(scan, entry.key), name))
			continue;
		/* Any object may have this name, and only a str has the same type as its key. */
		bool is_text = python_pointer_at(scan->python, entry.value, OBJECT_TYPE_AT) ==
			       python_pointer_at(scan->python, entry.key, OBJECT_TYPE_AT);
		return is_text ? python_text(scan->python, entry.value) : NULL;
	}
	return NULL;
}

/* Returns whether all is known of the module. */
static bool report_module(const struct scan *scan, const char *name,
			  const struct python_dict *attributes)
{
	if (text_equal(name, "sys")) {
		scoped_free char *version = text_attribute(scan, attributes, SIZE_MAX, "version");
		if (!version)
			return false;
		version[strcspn(version, " ")] = '\0';
		scan->on_module(scan->user, "python", version, NULL);
		return true;
	}
	scoped_free char *file = text_attribute(scan, attributes, FIRST_ATTRIBUTES, "__file__");
	if (!file || python_file_is_standard(file))
		return true;
	scoped_free char *version = text_attribute(scan, attributes, SIZE_MAX, "__version__");
	scan->on_module(scan->user, name, version, file);
	return version != NULL;
}

/* `seen` is SETTLED, or the stamp that the module's attributes had at the last look, or 0. */
static uintptr_t look_at_module(const struct scan *scan, struct python_entry module, uintptr_t seen)
{
	scoped_free char *name = seen == SETTLED ? NULL : python_text(scan->python, module.key);
	if (!name || *name == '_' || strchr(name, '.'))
		return SETTLED;
	uint64_t dict = python_pointer_at(scan->python, module.value, MODULE_DICT_AT);
	uintptr_t stamp = python_dict_stamp(scan->python, dict);
	if (stamp == seen)
		return seen;
	struct python_dict attributes = { 0 };
	python_dict_read(scan->python, dict, &attributes);
	bool settled = attributes.count && report_module(scan, name, &attributes);
	array_free(&attributes);
	return settled ? SETTLED : stamp;
}

void python_modules_scan(struct python_modules *modules, const struct python *python,
			 python_module_fn *on_module, void *user)
{
	if (!modules->dict)
		modules->dict =
			python_member(python, python_main_interpreter(python), INTERPRETER_MODULES);
	uint64_t stamp = modules->dict ? python_dict_stamp(python, modules->dict) : 0;
	if (stamp == modules->stamp)
		return;
	modules->stamp = stamp;
	const struct scan scan = { modules, python, on_module, user };
	struct python_dict all = { 0 };
	python_dict_read(python, modules->dict, &all);
	array_each(module, &all) {
		struct map_entry *seen = map_put(&modules->seen, module, sizeof *module);
		seen->value = (void *)look_at_module(&scan, *module, (uintptr_t)seen->value);
	}
	array_free(&all);
}

void python_modules_free(struct python_modules *modules)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&modules->names, entry));)
		free(entry->value);
	map_free(&modules->names);
	map_free(&modules->seen);
	*modules = (struct python_modules){ 0 };
}
