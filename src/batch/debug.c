#include "batch/debug.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/ca_variables.h"
#include "base/child.h"
#include "base/files.h"
#include "base/install.h"
#include "base/text.h"

#define SCRIPT_LINE_BYTES 256 /* As much as the kernel reads. */

static bool is_python(const struct strlist *command)
{
	return text_starts_with(basename(command->items[0]), "python");
}

/* pdb goes after the interpreter's own options, and before its script or -m. */
static int wrap_in_pdb(const struct strlist *command, const struct strlist *arguments,
		       struct strlist *wrapped, struct error *err)
{
	size_t at = 1;
	char **words = command->items;
	while (at < command->count && words[at][0] == '-' && words[at][1] &&
	       !strchr("mc", words[at][1]))
		at += text_equal(words[at], "-X") || text_equal(words[at], "-W") ? 2 : 1;
	if (!is_python(command) || at >= command->count || text_starts_with(words[at], "-c"))
		return error_input(
			err,
			"pdb needs a command such as 'python3 SCRIPT' or 'python3 -m MODULE'; try --with gdb");
	for (size_t i = 0; i < command->count; i++) {
		if (i == at) {
			strlist_split(wrapped, "-m pdb", ' ');
			strlist_add_all(wrapped, arguments);
		}
		strlist_add(wrapped, words[i]);
	}
	return 0;
}

/* Along the case's own PATH, if it sets one. NULL if it is nowhere; the caller frees it. */
static char *find_case_program(const struct planned_run *run)
{
	const char *search_path = strlist_get(&run->env, "PATH");
	return find_program(run->command.items[0], search_path ? search_path : getenv("PATH"));
}

/* The tools need the interpreter that a script's "#!" line names. */
static void name_interpreter(const struct planned_run *run, struct strlist *command)
{
	scoped_free char *path = find_case_program(run);
	scoped_stream FILE *file = path ? fopen(path, "re") : NULL;
	char line[SCRIPT_LINE_BYTES] = "";
	bool is_script = file && fgets(line, sizeof line, file) && text_starts_with(line, "#!");
	char *rest = is_script ? line + strlen("#!") : NULL;
	for (char *word; (word = strsep(&rest, " \t\r\n"));) {
		bool is_env = !command->count &&
			      (text_equal(basename(word), "env") || text_equal(word, "-S"));
		if (*word && !is_env)
			strlist_add(command, word);
	}
	for (size_t i = 0; i < run->command.count; i++)
		strlist_add(command, is_script && i == 0 ? path : run->command.items[i]);
}

static int wrap(const struct case_settings *settings, struct debug_tool tool,
		struct strlist *wrapped, struct error *err)
{
	bool gdb = text_equal(tool.name, "gdb");
	if (settings->skip)
		return error_input(err, "that case is skipped: %s", settings->skip);
	scoped_strlist struct strlist command = { 0 };
	name_interpreter(&settings->run, &command);
	/* pyenv's python is itself a shell script. */
	if (text_equal(tool.name, "pdb"))
		return wrap_in_pdb(is_python(&settings->run.command) ? &settings->run.command
								     : &command,
				   tool.arguments, wrapped, err);
	strlist_add(wrapped, tool.name);
	if (tool.follows_children && gdb) {
		scoped_free char *cases = install_cases_path();
		strlist_add(wrapped, "-ix");
		strlist_adopt(wrapped, xasprintf("%s/follow-children.gdb", cases));
	} else if (tool.follows_children)
		strlist_add(wrapped, "--trace-children=yes");
	strlist_add_all(wrapped, tool.arguments);
	if (gdb)
		strlist_split(wrapped, tool.arguments->count ? "--args" : "-q -ex run --args", ' ');
	strlist_add_all(wrapped, &command);
	return 0;
}

/* A handler, unlike SIG_IGN, does not pass to the tool. */
static void leave_to_the_tool(int signal_number)
{
	(void)signal_number;
}

int debug_run(struct testbed *testbed, const struct plan *plan, const struct variant *variant,
	      struct debug_tool tool, struct error *err)
{
	scoped_settings struct case_settings settings = { 0 };
	scoped_strlist struct strlist command = { 0 };
	scoped_strlist struct strlist variables = { 0 };
	struct child_options options = { .variables = &variables };
	if (testbed_prepare(testbed, plan, variant, &settings, err) < 0 ||
	    wrap(&settings, tool, &command, err) < 0)
		return -1;
	runner_case_variables(&settings.run, &testbed->workspace, &variables);
	signal(SIGINT, leave_to_the_tool);
	int code =
		settings.run.setup.count ? child_run(&settings.run.setup, options, NULL, err) : 0;
	if (code != 0)
		return code < 0 ? -1
				: error_system(err, "the case's setup exited with code %d", code);
	scoped_free char *program = find_case_program(&settings.run);
	if (!program)
		return error_input(err, "command not found: %s", settings.run.command.items[0]);
	code = child_run(&command, options, NULL, err);
	if (code >= 0 && settings.run.teardown.count &&
	    child_run(&settings.run.teardown, options, NULL, err) < 0)
		return -1;
	return code;
}

/* Adds nothing for an empty command. */
static void add_line(struct strlist *lines, const char *prefix, const struct strlist *command,
		     const char *suffix)
{
	scoped_free char *words = strlist_shell_line(command);
	if (command->count)
		strlist_adopt(lines, xasprintf("%s%s%s", prefix, words, suffix));
}

static void add_line_of_word(struct strlist *lines, const char *prefix, const char *word)
{
	add_line(lines, prefix, &(struct strlist){ (char *[]){ (char *)word, NULL }, 1 }, "");
}

static void add_origin_lines(const struct case_settings *settings, struct places places,
			     const char *folder, struct strlist *lines, struct strlist *variables)
{
	scoped_strlist struct strlist command = { 0 };
	scoped_free char *authority = xasprintf("%s/origin-ca.pem", folder);
	strlist_adopt(&command, install_self_path());
	strlist_add(&command, "serve");
	strlist_add(&command, places.data);
	strlist_adopt(&command, xasprintf("--port=%s", strrchr(places.origin, ':') + 1));
	strlist_add_all(&command, &settings->origin_options);
	if (settings->tls) {
		strlist_add(&command, "--tls");
		strlist_adopt(&command, xasprintf("--ca-file=%s", authority));
		for (const struct ca_variable *variable = ca_variables; variable->name; variable++)
			strlist_set(variables, variable->name, authority);
	}
	add_line(lines, "", &command, " & origin=$!");
	strlist_add(lines, "sleep 1");
}

int debug_script(struct testbed *testbed, const struct plan *plan, const struct variant *variant,
		 const struct result *result, struct debug_tool tool, struct strlist *lines,
		 struct error *err)
{
	scoped_settings struct case_settings outline = { 0 };
	scoped_settings struct case_settings settings = { 0 };
	scoped_strlist struct strlist command = { 0 };
	scoped_strlist struct strlist variables = { 0 };
	scoped_free char *here = getcwd(NULL, 0);
	scoped_free char *folder =
		xasprintf("%s/netbench-debug-%" PRId64, here ? here : ".", result->run_id);
	bool has_url = result->origin_url && strchr(result->origin_url, ':');
	struct places places = { .origin = has_url ? result->origin_url : "http://127.0.0.1:8000",
				 .scratch = folder,
				 .shared = folder };
	if (plan_settings(plan, variant, places, &outline, err) < 0 ||
	    ((outline.data || outline.root) &&
	     !(places.data = testbed_data_folder(testbed, &outline, err))) ||
	    plan_settings(plan, variant, places, &settings, err) < 0 ||
	    wrap(&settings, tool, &command, err) < 0)
		return -1;

	if (settings.mirror)
		return error_input(
			err,
			"that run used a mirror, which a printed script cannot set up; leave out --print");
	scoped_strlist struct strlist body = { 0 };
	if (settings.origin)
		add_origin_lines(&settings, places, folder, &body, &variables);
	strlist_set_all(&variables, &settings.run.env);
	array_each(variable, &variables)
		add_line_of_word(&body, "export ", *variable);
	scoped_free char *cases = install_cases_path();
	scoped_free char *python = xasprintf("%s/python", cases);
	add_line_of_word(&body, "export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}", python);
	add_line(&body, "", &settings.run.setup, "");
	add_line(&body, "", &command, "");
	add_line(&body, "", &settings.run.teardown, "");
	if (settings.origin)
		strlist_add(&body, "kill $origin");

	scoped_free char *text = strlist_join(&body, "\n");
	add_line_of_word(lines, "cd ", here ? here : ".");
	if (strstr(text, folder))
		add_line_of_word(lines, "mkdir -p ", folder);
	strlist_add_all(lines, &body);
	return 0;
}
