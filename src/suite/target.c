#include "suite/target.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/install.h"
#include "base/text.h"
#include "suite/asv.h"

/* The suites along the search path, by name; the first of a name hides the rest. */
struct catalogue {
	struct strlist names, paths;
};

static void catalogue_free(struct catalogue *catalogue)
{
	strlist_free(&catalogue->names);
	strlist_free(&catalogue->paths);
}
#define scoped_catalogue __attribute__((cleanup(catalogue_free)))

static void add_folder(struct catalogue *catalogue, const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		scoped_free struct dirent *entry = entries[i];
		const char *file = entry->d_name;
		if (*file == '.' || !suite_ending_length(file) ||
		    text_ends_with(file, ".schema.json"))
			continue;
		scoped_free char *name = xstrndup(file, strlen(file) - suite_ending_length(file));
		if (strlist_has(&catalogue->names, name))
			continue;
		strlist_add(&catalogue->names, name);
		strlist_adopt(&catalogue->paths, xasprintf("%s/%s", folder, file));
	}
	free(entries);
}

static void catalogue_fill(struct catalogue *catalogue)
{
	scoped_strlist struct strlist folders = { 0 };
	const char *search_path = getenv("NETBENCH_PATH");
	strlist_add(&folders, "cases");
	if (search_path)
		strlist_split(&folders, search_path, ':');
	strlist_adopt(&folders, install_cases_path());
	array_each(folder, &folders)
		add_folder(catalogue, *folder);
}

static bool is_folder(const char *path)
{
	struct stat info;
	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool matches(const char *pattern, const char *name)
{
	return text_equal(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

typedef struct suite *suite_reader(struct suite_list *suites, const char *path, struct error *err);

static struct suite *read_once(struct suite_list *suites, const char *path, suite_reader *read,
			       struct error *err)
{
	scoped_free char *real = realpath(path, NULL);
	array_each(suite, suites) {
		scoped_free char *other = realpath((*suite)->file.path, NULL);
		if (real && text_equal(real, other))
			return *suite;
	}
	return read(suites, path, err);
}

/* Returns how many cases match. */
static size_t choose_cases(struct suite *suite, const char *pattern)
{
	size_t count = 0;
	values_each(node, suite_cases(suite)) {
		const char *name = suite_case_name(node);
		if (!matches(pattern, name))
			continue;
		count++;
		if (!strlist_has(&suite->chosen, name))
			strlist_add(&suite->chosen, name);
	}
	return count;
}

static void offer_cases(struct suggestion *near, const struct suite *suite)
{
	values_each(node, suite_cases(suite))
		suggestion_offer(near, suite_case_name(node));
}

static int choose_in_suite(struct suite *suite, const char *pattern, struct error *err)
{
	if (!suite)
		return -1;
	if (choose_cases(suite, pattern))
		return 0;
	struct suggestion near = { .word = pattern };
	offer_cases(&near, suite);
	return error_input(err, "suite %s has no case '%s'; %s", suite->name, pattern,
			   suggestion_hint(&near, "", "'netbench list' shows the cases").text);
}

static int choose_in_file(struct suite_list *suites, const char *path, const char *pattern,
			  struct error *err)
{
	return choose_in_suite(read_once(suites, path, suite_read, err), pattern, err);
}

/* Reading an asv suite runs its code, so only a file that the user named may be one. */
static int choose_in_named_file(struct suite_list *suites, const char *path, const char *pattern,
				struct error *err)
{
	suite_reader *read = asv_is_configuration(path) ? asv_read : suite_read;
	return choose_in_suite(read_once(suites, path, read, err), pattern, err);
}

/* Looks through the suites whose names match. */
static int choose_anywhere(struct suite_list *suites, const struct catalogue *catalogue,
			   const char *suite_pattern, const char *pattern, const char *target,
			   struct error *err)
{
	scoped_suite_list struct suite_list others = { 0 };
	scoped_strlist struct strlist found = { 0 };
	struct suggestion near = { .word = target };
	struct error broken = { 0 };
	for (size_t i = 0; i < catalogue->names.count; i++) {
		suggestion_offer(&near, catalogue->names.items[i]);
		if (!matches(suite_pattern, catalogue->names.items[i]))
			continue;
		struct suite *suite = suite_read(&others, catalogue->paths.items[i], &broken);
		if (!suite)
			continue;
		offer_cases(&near, suite);
		if (!choose_cases(suite, pattern))
			continue;
		strlist_adopt(&found, xasprintf("%s/%s", suite->name, pattern));
		if (choose_in_file(suites, suite->file.path, pattern, err) < 0)
			return -1;
	}
	if (found.count > 1 && !strpbrk(target, "*?[")) {
		scoped_free char *listed = strlist_join(&found, ", ");
		return error_input(err, "several suites have a case '%s'; say which: %s", target,
				   listed);
	}
	if (found.count)
		return 0;
	scoped_free char *file = xasprintf("%s.json", target);
	if (access(file, R_OK) == 0)
		return error_input(err, "no suite or case is named '%s'; did you mean the file %s?",
				   target, file);
	if (access(target, F_OK) == 0 && !is_folder(target))
		return error_input(
			err,
			"%s is not a suite; to measure a script, put its command after '--', as in '-- python3 %s'",
			target, target);
	if (broken.status)
		return error_input(err, "no case '%s' found, and a suite is unreadable: %s", target,
				   broken.message);
	return error_input(
		err, "no suite or case is named '%s'; %s", target,
		suggestion_hint(&near, "", "see 'netbench list', or put a command after '--'")
			.text);
}

/* The slash in FILE.json/CASE, or NULL. A folder's name may end in .json too. */
static const char *find_case_slash(const char *target)
{
	for (const char *slash = target; (slash = strchr(slash, '/')); slash++) {
		scoped_free char *path = xstrndup(target, (size_t)(slash - target));
		if (suite_ending_length(path) && !is_folder(path))
			return slash;
	}
	return NULL;
}

int target_resolve(struct suite_list *suites, const char *target, struct error *err)
{
	const char *case_slash = find_case_slash(target);
	if (case_slash) {
		scoped_free char *path = xstrndup(target, (size_t)(case_slash - target));
		return choose_in_named_file(suites, path, case_slash + 1, err);
	}
	bool is_file = access(target, F_OK) == 0 && !is_folder(target);
	if (suite_ending_length(target) || (is_file && strchr(target, '/')))
		return choose_in_named_file(suites, target, "*", err);

	scoped_catalogue struct catalogue catalogue = { 0 };
	catalogue_fill(&catalogue);
	const char *slash = strchrnul(target, '/');
	scoped_free char *head = xstrndup(target, (size_t)(slash - target));
	const char *pattern = *slash && slash[1] ? slash + 1 : "*";
	bool names_a_suite = false;
	for (size_t i = 0; i < catalogue.names.count; i++) {
		if (text_equal(head, catalogue.names.items[i]))
			return choose_in_file(suites, catalogue.paths.items[i], pattern, err);
		names_a_suite |= matches(head, catalogue.names.items[i]);
	}
	return names_a_suite ? choose_anywhere(suites, &catalogue, head, pattern, target, err)
			     : choose_anywhere(suites, &catalogue, "*", target, target, err);
}

void target_resolve_all(struct suite_list *suites)
{
	scoped_catalogue struct catalogue catalogue = { 0 };
	struct error err;
	catalogue_fill(&catalogue);
	array_each(path, &catalogue.paths)
		if (choose_in_file(suites, *path, "*", &err) < 0)
			warn_user("%s", err.message);
}
