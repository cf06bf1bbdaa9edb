#include "batch/testbed.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/files.h"
#include "base/install.h"
#include "base/redact.h"
#include "base/terminal.h"
#include "base/text.h"
#include "batch/mirroring.h"
#include "capture/probe/source.h"

struct answer {
	int exit_code;
	char *last_line;
};

int testbed_open(struct testbed *testbed, const struct runner_options *runner,
		 const struct capture_options *capture, struct error *err)
{
	if (workspace_open(&testbed->workspace, err) < 0)
		return -1;
	testbed->runner = *runner;
	testbed->runner.workspace = &testbed->workspace;
	if (!capture)
		return 0;
	testbed->is_narrowed = capture->packets.filter || testbed->blind_to_loopback;
	scoped_strlist struct strlist keylogs = { 0 };
	strlist_add(&keylogs, testbed->workspace.case_keylog);
	strlist_add(&keylogs, testbed->workspace.origin_keylog);
	strlist_add_all(&keylogs, &capture->packets.keylog_paths);
	struct live_options packets = capture->packets;
	struct probe_options probe = { .keylog_paths = keylogs,
				       .own_folder = testbed->workspace.folder,
				       .scratch_folder = testbed->workspace.scratch,
				       .no_files = capture->no_files };
	packets.keylog_paths = keylogs;
	if (packets.pcap && !(probe.packets = live_open(&packets, err)))
		return -1;
	testbed->runner.capture = probe_source_open(&probe, err);
	return testbed->runner.capture ? 0 : -1;
}

void testbed_close(struct testbed *testbed)
{
	testbed_stop_origin(testbed);
	capture_source_close(take(testbed->runner.capture));
	workspace_close(&testbed->workspace);
	for (struct map_entry *entry = NULL; (entry = map_next(&testbed->answers, entry));) {
		struct answer *answer = entry->value;
		free(answer->last_line);
		free(answer);
	}
	map_free(&testbed->answers);
}

/* Runs the command unless one with this key has been run. NULL with err set. */
static const struct answer *ask_once(struct testbed *testbed, const char *key,
				     const struct strlist *command, struct child_options options,
				     struct error *err)
{
	struct answer *answer = map_get(&testbed->answers, key, strlen(key));
	if (answer)
		return answer;
	scoped_buffer struct buffer output = { 0 };
	progress_clear();
	int code = child_run(command, options, &output, err);
	if (code < 0)
		return NULL;
	answer = map_put(&testbed->answers, key, strlen(key))->value = xmalloc(sizeof *answer);
	*answer = (struct answer){ code, xstrdup(child_last_line(&output)) };
	return answer;
}

/* Its progress bar and its messages go to the user, unless it is only checking. */
static const struct answer *ask_generator(struct testbed *testbed, const char *data,
					  bool only_check, struct error *err)
{
	scoped_strlist struct strlist command = { 0 };
	strlist_adopt(&command, install_helper_path("netbench-generate"));
	strlist_adopt(&command, xasprintf("--data=%s", data));
	if (only_check)
		strlist_add(&command, "--check");
	scoped_free char *key = strlist_shell_line(&command);
	return ask_once(testbed, key, &command,
			(struct child_options){ .merge_stderr = only_check }, err);
}

/* Data that this build cannot make is a reason to skip; data that makes no sense is an error. */
static int check_data(struct testbed *testbed, const struct variant *variant,
		      struct case_settings *settings, struct error *err)
{
	const struct suite *suite = variant->suite;
	struct stat info;
	if (settings->root && (stat(settings->root, &info) < 0 || !S_ISDIR(info.st_mode)))
		return suite_error(suite, suite_setting(suite, variant->node, "origin"), err,
				   "the origin's root, %s, is not a folder", settings->root);
	if (!settings->data)
		return 0;
	const struct answer *answer = ask_generator(testbed, settings->data, true, err);
	if (!answer)
		return -1;
	if (answer->exit_code == EXIT_BAD_INPUT)
		return suite_error(suite, suite_setting(suite, variant->node, "data"), err, "%s",
				   answer->last_line);
	if (answer->exit_code == EXIT_CANNOT)
		settings->skip = xstrdup(answer->last_line);
	return 0;
}

static int check_program(const char *name, struct error *err)
{
	struct stat info;
	scoped_free char *path = find_program(name, getenv("PATH"));
	if (strchr(name, ' ') && (!path || access(path, F_OK) < 0))
		return error_input(
			err,
			"no program is named '%s'; leave out the quotes, or put sh -c before it",
			name);
	if (!path && access(name, F_OK) == 0)
		return error_input(
			err,
			"%s is a file here, but not a command; run it as 'python3 %s' or './%s'",
			name, name, name);
	if (!path)
		return error_input(err, "command not found: %s; check its name and your PATH",
				   name);
	if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
		return error_input(err, "%s is a folder; name the program to run", name);
	if (access(path, X_OK) < 0)
		return error_input(
			err,
			"%s is not executable; run chmod +x on it, or put its interpreter (such as python3) before it",
			name);
	return 0;
}

int testbed_check(struct testbed *testbed, const struct plan *plan, struct error *err)
{
	scoped_strlist struct strlist mirrors = { 0 };
	array_each(variant, &plan->variants) {
		scoped_settings struct case_settings settings = { 0 };
		if (plan_settings(plan, variant, (struct places){ 0 }, &settings, err) < 0 ||
		    check_data(testbed, variant, &settings, err) < 0)
			return -1;
		if (settings.skip)
			continue;
		if (mirroring_check(&settings, &mirrors, err) < 0)
			return -1;
		if (settings.origin && testbed->blind_to_loopback)
			return error_input(
				err,
				"case '%s' uses the embedded origin, which is on loopback; leave out --interface",
				suite_case_name(variant->node));
		/* A suite's setup may build its program, and one case must not hide the others. */
		if (!variant->suite->name && check_program(settings.run.command.items[0], err) < 0)
			return -1;
		if (testbed->runner.capture &&
		    testbed->runner.capture->check(testbed->runner.capture, settings.origin, err) <
			    0)
			return -1;
	}
	return 0;
}

const char *testbed_data_folder(struct testbed *testbed, const struct case_settings *settings,
				struct error *err)
{
	if (settings->root)
		return settings->root;
	const struct answer *answer = ask_generator(testbed, settings->data, false, err);
	if (answer && answer->exit_code != 0)
		error_format(err, EXIT_CANNOT, "its data could not be generated (exit code %d)",
			     answer->exit_code);
	return answer && answer->exit_code == 0 ? answer->last_line : NULL;
}

static char *origin_ca_path(const struct testbed *testbed)
{
	return xasprintf("%s/origin-ca.pem", testbed->workspace.folder);
}

/* Each run gets a new origin, so that every repeat meets the same seeded faults. */
static int start_origin(struct testbed *testbed, struct case_settings *settings, const char *folder,
			struct error *err)
{
	scoped_strlist struct strlist command = { 0 };
	strlist_adopt(&command, install_helper_path("netbench-serve"));
	strlist_add(&command, folder);
	strlist_add(&command, "--port=0");
	strlist_add_all(&command, &settings->origin_options);
	if (settings->mirror && mirroring_prepare(settings, &testbed->workspace, &command, err) < 0)
		return -1;
	bool speaks_tls = settings->tls || settings->mirror;
	if (speaks_tls) {
		strlist_add(&command, "--tls");
		strlist_add(&command, "--ca-file");
		strlist_adopt(&command, origin_ca_path(testbed));
	}
	if (speaks_tls && testbed->runner.capture) {
		if (workspace_write(testbed->workspace.origin_keylog, "", 0) < 0)
			return error_system(err, "cannot write %s: %m",
					    testbed->workspace.origin_keylog);
		strlist_adopt(&command, xasprintf("--keylog=%s", testbed->workspace.origin_keylog));
	}
	int fd = -1;
	/* A mirror reaches the real server with the case's own proxy and authorities. */
	struct child_options options = { settings->mirror ? &settings->run.env : NULL,
					 .own_group = true, .merge_stderr = true };
	pid_t pid = child_start(&command, options, &fd, err);
	if (pid < 0)
		return -1;
	testbed->origin_pid = pid;
	FILE *output = testbed->origin_output = fdopen(fd, "r");
	scoped_buffer struct buffer line = { 0 };
	for (int c; output && (c = fgetc(output)) != EOF && c != '\n';)
		buffer_add_char(&line, (char)c);
	if (!text_starts_with(buffer_text(&line), "http"))
		return error_system(err, "its origin did not start: %s", child_last_line(&line));
	testbed->origin_url = buffer_take(&line);
	return 0;
}

void testbed_finish_mirror(struct testbed *testbed, const struct case_settings *settings,
			   struct result *result)
{
	if (!settings->run.steering_path || testbed->origin_pid <= 0)
		return;
	kill(testbed->origin_pid, SIGTERM); /* It may have a last record to write. */
	int exit_code = child_wait(testbed->origin_pid);
	testbed->origin_pid = 0;
	mirroring_review_run(settings, &testbed->workspace, exit_code, result);
}

void testbed_stop_origin(struct testbed *testbed)
{
	if (testbed->origin_pid > 0) {
		kill(testbed->origin_pid, SIGKILL);
		child_wait(testbed->origin_pid);
	}
	char line[256];
	while (testbed->origin_output && fgets(line, sizeof line, testbed->origin_output))
		warn_user("the origin said: %.*s", (int)strcspn(line, "\n"), line);
	close_stream(&testbed->origin_output);
	testbed->origin_pid = 0;
	free(take(testbed->origin_url));
}

int testbed_prepare(struct testbed *testbed, const struct plan *plan, const struct variant *variant,
		    struct case_settings *settings, struct error *err)
{
	struct places places = { .scratch = testbed->workspace.scratch,
				 .shared = testbed->workspace.shared };
	if (plan_settings(plan, variant, places, settings, err) < 0 ||
	    check_data(testbed, variant, settings, err) < 0)
		return -1;
	if (settings->skip)
		return 0;
	scoped_settings struct case_settings outline = { 0 }; /* Owns the path of a root. */
	if (settings->data || settings->root) {
		outline = *settings;
		*settings = (struct case_settings){ 0 };
		if (!(places.data = testbed_data_folder(testbed, &outline, err)) ||
		    (outline.origin && !outline.mirror &&
		     start_origin(testbed, &outline, places.data, err) < 0))
			return -1;
		places.origin = testbed->origin_url;
		if (plan_settings(plan, variant, places, settings, err) < 0)
			return -1;
	}
	if (settings->mirror && start_origin(testbed, settings, settings->mirror, err) < 0)
		return -1;
	if (testbed->origin_url) {
		settings->run.origin_port =
			(int)strtol(strrchr(testbed->origin_url, ':') + 1, NULL, 10);
		if (settings->tls || settings->mirror)
			settings->run.origin_ca_file = origin_ca_path(testbed);
	}
	return 0;
}

/* The case's own reader may have a way in that the native one lacks, such as single sign-on. */
static bool was_refused(const struct answer *answer)
{
	static const char *const signs[] = { "HTTP 400", "HTTP 401", "HTTP 403", "unknown scheme" };
	for (size_t i = 0; i < ARRAY_LENGTH(signs); i++)
		if (answer->exit_code == EXIT_BAD_INPUT && strstr(answer->last_line, signs[i]))
			return true;
	return false;
}

int testbed_expect_checksum(struct testbed *testbed, struct case_settings *settings,
			    struct result *result, struct error *err)
{
	if (!settings->checksum_command.count)
		return 0;
	scoped_strlist struct strlist variables = { 0 };
	runner_case_variables(&settings->run, &testbed->workspace, &variables);
	scoped_strlist struct strlist question = { 0 };
	strlist_add_all(&question, &settings->run.env);
	strlist_add_all(&question, &settings->checksum_command);
	/* Each run's origin has another port, but the same folder gives the same answer. */
	scoped_free char *line = strlist_shell_line(&question);
	scoped_free char *key =
		testbed->origin_url && !settings->mirror
			? text_replace(line, testbed->origin_url,
				       settings->root ? settings->root : settings->data)
			: take(line);
	const struct answer *answer =
		ask_once(testbed, key, &settings->checksum_command,
			 (struct child_options){ &variables, .merge_stderr = true }, err);
	if (!answer)
		return -1;
	if (was_refused(answer)) {
		result_add_remark(
			result, REMARK_PREFIX "unchecked",
			"its data was not checked, because the command that computes the expected checksum could not read the data: %s",
			answer->last_line);
		return 0;
	}
	const char *word = strchr(answer->last_line, '\0');
	while (word > answer->last_line && !strchr(" \t=", word[-1]))
		word--;
	if (answer->exit_code != 0 || !*word || word[strspn(word, "0123456789abcdefABCDEF")])
		return error_system(err,
				    "its checksum command printed no checksum (exit code %d): %s",
				    answer->exit_code, answer->last_line);
	settings->run.checksum = xstrdup(word);
	return 0;
}

void testbed_describe(const struct testbed *testbed, const struct case_settings *settings,
		      struct result *result)
{
	scoped_strlist struct strlist redacted = { 0 }, words = { 0 };
	redact_words(&settings->run.command, &redacted);
	array_each(word, &redacted)
		strlist_adopt(&words, text_from_bytes(*word, strlen(*word)));
	scoped_free char *command = strlist_shell_line(&words);
	result->command = words.count ? map_intern(&result->strings, command) : NULL;
	result->measure = result_keep(result, settings->run.measure);
	result->expected = settings->expect;
	result->origin = result_keep(result, settings->origin);
	result->origin_url = result_keep(result, testbed->origin_url);
	if (settings->origin && !isnan(settings->link_mbit))
		result->link_mbit = settings->link_mbit;
}
