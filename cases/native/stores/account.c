#include "cases/native/stores/account.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/files.h"
#include "base/known_secrets.h"
#include "base/text.h"

#define MOST_FILE_BYTES (16 << 20)

static const char *variable(const char *name, const char *otherwise)
{
	const char *value = getenv(name);
	return value && *value ? value : otherwise;
}

static char *trim(char *text)
{
	text += strspn(text, " \t\"");
	for (char *end = strchr(text, '\0'); end > text && strchr(" \t\r\"", end[-1]);)
		*--end = '\0';
	return text;
}

static bool names_profile(char *section, const char *profile, bool is_config)
{
	section[strcspn(section, "]")] = '\0';
	section = trim(section);
	if (is_config && text_starts_with(section, "profile "))
		return text_equal(trim(section + strlen("profile ")), profile);
	return text_equal(section, profile) && (!is_config || text_equal(profile, "default"));
}

/* A line that is indented further than the setting before it belongs to that, as under "s3 =". */
static void parse_profile(char *text, const char *profile, bool is_config, struct strlist *stored)
{
	size_t setting_indent = SIZE_MAX;
	bool is_ours = false;
	for (char *line; (line = strsep(&text, "\n"));) {
		size_t indent = strspn(line, " \t");
		line += indent;
		if (strchr("#;\r", *line) || indent > setting_indent)
			continue;
		setting_indent = *line == '[' ? SIZE_MAX : indent;
		if (*line == '[') {
			is_ours = names_profile(line + 1, profile, is_config);
			continue;
		}
		char *name = trim(strsep(&line, "=:"));
		for (char *letter = name; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		if (is_ours && line && *trim(line))
			strlist_set(stored, name, trim(line));
	}
}

static void read_profile(const char *path, const char *profile, bool is_config,
			 struct strlist *stored)
{
	scoped_buffer struct buffer text = { 0 };
	bool is_at_home = text_starts_with(path, "~/");
	scoped_free char *whole =
		xasprintf("%s%s", is_at_home ? variable("HOME", "") : "", path + is_at_home);
	if (read_file_at(AT_FDCWD, whole, MOST_FILE_BYTES, &text) == 0 && text.length)
		parse_profile(text.data, profile, is_config, stored);
}

void account_load(struct account *account)
{
	const char *profile = variable("AWS_PROFILE", variable("AWS_DEFAULT_PROFILE", "default"));
	struct strlist stored = { 0 };
	read_profile(variable("AWS_CONFIG_FILE", "~/.aws/config"), profile, true, &stored);
	read_profile(variable("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"), profile, false,
		     &stored);
	*account = (struct account){
		variable("AWS_ACCESS_KEY_ID", NULL),
		variable("AWS_SECRET_ACCESS_KEY", NULL),
		variable("AWS_SESSION_TOKEN", NULL),
		variable("AWS_REGION",
			 variable("AWS_DEFAULT_REGION", strlist_get(&stored, "region"))),
		variable("AWS_ENDPOINT_URL_S3",
			 variable("AWS_ENDPOINT_URL", strlist_get(&stored, "endpoint_url"))),
		.pays = text_equal(getenv("AWS_REQUEST_PAYER"), "requester"),
		.stored = stored,
	};
	/* A profile with a role holds at most the keys with which to ask for that role's. */
	if (account->key_id || strlist_get(&stored, "role_arn"))
		return;
	account->profile = profile;
	account->key_id = strlist_get(&stored, "aws_access_key_id");
	account->secret = strlist_get(&stored, "aws_secret_access_key");
	account->session_token = strlist_get(&stored, "aws_session_token");
	known_secrets_add(text_or_empty(account->secret));
	known_secrets_add(text_or_empty(account->session_token));
}

void account_free(struct account *account)
{
	strlist_free(&account->stored);
}
