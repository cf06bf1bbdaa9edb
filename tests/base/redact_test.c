#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "base/buffer.h"
#include "base/random.h"
#include "base/redact.h"
#include "base/stretch.h"
#include "base/text.h"
#include "base/url_identity.h"
#include "tests/unit.h"

/* Takes over `got`. */
static void assert_text(char *got, const char *expected)
{
	assert_string_equal(got, expected);
	free(got);
}

TEST(an_objects_identity_leaves_out_only_signature_and_credentials)
{
	static const char *const cases[][2] = {
		{ "http://h/value?select=1", NULL },
		{ "http://h/value?token=abc&select=2", "http://h/value?select=2" },
		{ "http://h/value?select=2&api_key=REDACTED", "http://h/value?select=2" },
		{ "http://h/v?date=2020-01-01&st=4&token=abc", "http://h/v?date=2020-01-01&st=4" },
		{ "https://ann:p@ss@h/a@b?c=d@e", "https://h/a@b?c=d@e" },
		{ "https://h/k?versionId=7&X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=A%2F1&X-Amz-Date=2&X-Amz-Expires=60&X-Amz-SignedHeaders=host&X-Amz-Security-Token=t&X-Amz-Signature=f0&partNumber=2",
		  "https://h/k?versionId=7&partNumber=2" },
		{ "https://h/k?AWSAccessKeyId=A&Signature=s%3D&Expires=17", "https://h/k" },
		{ "https://h/k?Policy=e30_&Signature=REDACTED&Key-Pair-Id=K", "https://h/k" },
		{ "https://h/k?x-goog-algorithm=G&x-goog-date=2&x-goog-signature=f0&generation=5",
		  "https://h/k?generation=5" },
		{ "https://h/c?sv=2022&sp=r&st=1&se=2&sr=b&snapshot=9&skoid=o&sig=ab%2F",
		  "https://h/c?snapshot=9" },
		{ "http://h/?list-type=2&continuation-token=abc&pageToken=d&NextToken=e", NULL },
		{ "http://h/o?key=0123456789abcdef0123&sig_level=0.01&token_count=3&sig=0.5",
		  NULL },
		{ "http://h/o?Expires=1&Policy=keep&uploads", NULL },
		{ "/o?12&&3", NULL },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_text(url_identity(cases[i][0]), cases[i][1] ? cases[i][1] : cases[i][0]);
}

TEST(secrets_are_hidden_and_the_rest_is_kept)
{
	static const char *const cases[][2] = {
		{ "https://a.example/c?sv=2022&sig=ab%2Fc&sp=r",
		  "https://a.example/c?sv=2022&sig=REDACTED&sp=r" },
		{ "/k?X-Amz-Credential=A%2F1&X-Amz-Date=2&X-Amz-Signature=f0",
		  "/k?X-Amz-Credential=REDACTED&X-Amz-Date=2&X-Amz-Signature=REDACTED" },
		{ "/k?X-Goog-Signature=f0 next", "/k?X-Goog-Signature=REDACTED next" },
		{ "http://ann:p@ss@host/x", "http://ann:REDACTED@host/x" },
		{ "AWS_SECRET_ACCESS_KEY=abc cmd", "AWS_SECRET_ACCESS_KEY=REDACTED cmd" },
		{ "-H 'Authorization: Bearer abc' x", "-H 'Authorization: REDACTED' x" },
		{ "AZURE_FILE_SAS_TOKEN=abc", "AZURE_FILE_SAS_TOKEN=REDACTED" },
		{ "{\"Authorization\": \"Bearer a\\\"b\", \"n\": \"1\"}",
		  "{\"Authorization\": \"REDACTED\", \"n\": \"1\"}" },
		{ "{'key':'id','secret':'a b'}", "{'key':'id','secret':'REDACTED'}" },
		{ "[\"{\\\"SecretAccessKey\\\":\\\"abc\\\"}\"]",
		  "[\"{\\\"SecretAccessKey\\\":\\\"REDACTED\\\"}\"]" },
		{ "open(url, token='abc')", "open(url, token='REDACTED')" },
		{ "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG+\n",
		  "aws_secret_access_key = REDACTED\n" },
		{ "/in?to=%2Fk%3Fsig%3Dab%252F%26sp%3Dr", "/in?to=%2Fk%3Fsig%3DREDACTED%26sp%3Dr" },
		{ "/o?key=AIzaSyD-0123456789abcdef", "/o?key=REDACTED" },
		{ "/o?key=chunk1&key=array/c/0/0/1/2/3/4", NULL },
		{ "token = next(tokens); invalid token: unexpected end", NULL },
		{ "[\"--token=\", \"x\"] {\"token\": \"{env:T}\"} {'token': 'anon'}", NULL },
		{ "{'Authorization':  b'Bearer a\"b'}", "{'Authorization':  b'REDACTED'}" },
		{ "bad signature: /data/sub-01/session.nwb", NULL },
		{ "Unexpected token: '<' in signature=\"(n)->()\"", NULL },
		{ "token = self._default_token_provider", NULL },
		{ "AWS_WEB_IDENTITY_TOKEN_FILE=/x", NULL },
		{ "abfs://container@account/x", NULL },
		{ "http://[::1]:80/?list-type=2&continuation-token=abc", NULL },
		{ "{url}?sig={env:SIG} signal=11 TOKENIZERS_PARALLELISM=false", NULL },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_text(redact_text(cases[i][0]), cases[i][1] ? cases[i][1] : cases[i][0]);
}

TEST(a_remembered_secret_is_hidden_when_it_stands_alone)
{
	redact_remember_environment(
		(char *[]){ "MY_TOKEN=tops3cret", "HOME=/home/ann", "URL=/x?sig=a%2Bbcdef", NULL });
	assert_text(redact_text("tops3cret in /home/ann, a+bcdef"),
		    "REDACTED in /home/ann, REDACTED");
}

TEST(curls_logins_and_cookies_are_remembered)
{
	redact_remember_arguments(
		(char *[]){ "other", "-b", "1048576", "-url=host:8080/data", NULL });
	redact_remember_arguments((char *[]){ "/bin/curl", "-uann:first-one", "-sb",
					      "id=second-one", "--oauth2-bearer", "third-one",
					      "--user=ann:first-one-too", NULL });
	assert_text(
		redact_text("first-one-too id=second-one third-one first-one 1048576 8080/data"),
		"REDACTED REDACTED REDACTED REDACTED 1048576 8080/data");
}

/* Each text is given with its secrets between « and ». Redacting twice changes nothing more. */
static void assert_hidden(const char *const *texts)
{
	for (; *texts; texts++) {
		scoped_buffer struct buffer plain = { 0 }, expected = { 0 };
		const char *at = *texts;
		for (const char *open; (open = strstr(at, "«"));) {
			const char *secret = open + strlen("«"), *close = strstr(secret, "»");
			buffer_printf(&plain, "%.*s%.*s", (int)(open - at), at,
				      (int)(close - secret), secret);
			buffer_printf(&expected, "%.*s" REDACTED, (int)(open - at), at);
			at = close + strlen("»");
		}
		buffer_add_text(&plain, at);
		buffer_add_text(&expected, at);
		assert_text(redact_text(plain.data), expected.data);
		assert_text(redact_text(expected.data), expected.data);
	}
}

TEST(secrets_in_urls_are_hidden)
{
	assert_hidden(WORDS(
		"/o?authz=«a1»&auth=«b2»&accesstoken=«c3»&authkey=«d4»&sign=«e5»&pwd=«f6»&hmac=«g7»&subscription-key=«h8»&n=1",
		"/o?clientSecret=«a»&SESSIONTOKEN=«b»&password2=«c»&AWSAccessKeyId=«d»&X-Amz-Security-Token=«e»",
		"https://«ghp_abc»@host/x git+https://«tok»:@host https://«0123456789abcdef01:x-oauth-basic»@host",
		"{\"url\":\"/c?sv=1\\u0026sig=«ab\\/c\\u002Bd»\\u0026sign=«e»\\u0026sp=r\"}",
		"/c?sv\\u003d1\\u0026sig\\u003d«ab»\\u0026sp\\u003dr",
		"<a href=\"/c?a=1&amp;auth=«b»&amp;c=2\">", "/o?key=«0123456789abcdef0123»",
		"/o?key=/a?sig=«b»", "/d/«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln-_»/chunk"));
}

TEST(secrets_in_commands_are_hidden)
{
	assert_hidden(WORDS(
		"./child --token «abc» --password «hunter2» file", "child --api-key '«a b»' -x",
		"child '--password=«a b»' x", "child --password '«it'\\''s»' x",
		"child -token «abc»; ls", "child --token \\\n  «abc»",
		"sh -c 'curl -u ann:«pw» http://h/'",
		"sh -c 'curl -sSu '\\''ann:«p w»'\\'' http://h/'",
		"sh -c \"curl -u \\\"ann:«p w»\\\" -b '«id=1; b=2»' -b jar http://h/\"",
		"curl -uann:«pw» --user=bo:«pw» -u «tok»: -u'a:«b»'",
		"Command '['curl', '-u', 'ann:«p w»', '--oauth2-bearer', '«t»', 'http://h/']' returned 7",
		"[\"/bin/curl\",\"-E\",\"me.pem:«pw»\"]", "run(['tool',\n  '--token',\n  '«abc»'])",
		"TOKEN_PROD=«0123456789abcdef01» MAPS_KEY=«0123456789abcdef01» MYSQL_PWD=«pw» DB_PASSWORD_OLD=«pw» run"));
}

TEST(secrets_in_output_are_hidden)
{
	assert_hidden(WORDS(
		"sent Bearer «abc.d-e» twice", "[('authorization', 'bearer «abc=»')]",
		"got «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln». Next",
		"> Ocp-Apim-Subscription-Key: «abc»\r\n> Host: h",
		"-H 'x-functions-key: «abc»' -H \"X-Auth:«d»\"",
		"{'X-Lab-Key': '«abc»', 'key': 'name'}",
		"aws_secret_access_key: «abc/def»\nregion: x", "using aws_session_token: «abc» now",
		"db:\n  password: «pw»\n  token: \"«a b»\"\n", "get(url, auth=('ann', '«pw»'))",
		"Server=a;Pwd=«pw»",
		"AWS_SECRET_ACCESS_KEY_PROD=«a/b» MY_SECRET_VALUE=«pw» token_value=«a.b»",
		"the token: «0123456789abcdef01» failed",
		"<Key>a</Key><SessionToken>«a/b+=»</SessionToken><SecretAccessKey>«c»</SecretAccessKey>",
		"<SessionToken>«FwoGZXIvYXdzEJr0123456»"));
}

TEST(what_only_resembles_a_secret_is_kept)
{
	assert_hidden(WORDS(
		"/t?sig_level=0.01&token_count=3&sig=0.05&peak_sign=neg&max_tokens=5&signature_version=s3v4",
		"/o?key=dataset_2026_chunk_7", "/o?key=sub-01_ses-02_task-rest_bold",
		"/o?key=d/0123456789abcdef01.h5&object_key=0123456789abcdef01",
		"sig_level=0.01 token_count=3 sign=-1 auth=sigv4 token=True PWD=/home/ann pass=2 secretion=high",
		"tool --no-token data.h5 --use-token data.h5 --token-file t.txt --password-stdin x --token --verbose",
		"usage: tool [--token TOKEN] [--api-key API_KEY]",
		"--token is missing; unknown option '--token' given",
		"tool --token $TOKEN --password \"$PW\" -u {user}:{password} -H 'Authorization: Bearer $TOKEN'",
		"docker run -u 1000:1000 image; cut -b a=1; python3 -u read.py",
		"Bearer token expected: Bearer realm=\"x\"",
		"{'secret_key': secret_key, access_key: found['Id']}",
		"InvalidToken: The provided token is malformed",
		"def read(api_key: str, token=None, n=1):",
		"http://my-key:8080/x-token:3 ssh://git@host/r",
		"use <token> here <NextContinuationToken>a</NextContinuationToken>",
		"eyJhbGciOiJIUzI1NiJ9.json"));
	assert_false(redact_is_secret("sig_level", "0.01") || redact_is_secret("token_count", "3"));
}

TEST(a_dummy_or_a_plain_word_does_not_spoil_paths)
{
	redact_remember_environment(
		(char *[]){ "AWS_SECRET_ACCESS_KEY=testing", "DB_PASSWORD=sunshine", NULL });
	redact_remember_arguments((char *[]){ "tool", "--no-token", "volume7.zarr", NULL });
	assert_hidden(WORDS("testing /data/testing/a.h5 volume7.zarr",
			    "AWS_SECRET_ACCESS_KEY=«testing»",
			    "/data/sunshine/a sunshine.h5 sunshine_hours, but «sunshine»."));
}

TEST(a_short_secret_is_hidden_by_the_word_before_it)
{
	scoped_strlist struct strlist words = { 0 }, redacted = { 0 };
	strlist_split(&words, "curl|--token|a b|-u|ann:c|-sb|d=e|--no-token|f", '|');
	redact_words(&words, &redacted);
	assert_text(strlist_join(&redacted, "|"),
		    "curl|--token|REDACTED|-u|ann:REDACTED|-sb|REDACTED|--no-token|f");
}

/* AddressSanitizer measures the whole text at every strstr, and so is quadratic by itself. */
extern void __asan_init(void) __attribute__((weak)); /* NOLINT */

/* These take about a second together. Any that was quadratic would use up the limit on CPU time. */
TEST(repeating_the_start_of_a_secret_costs_no_more_than_other_text)
{
	size_t text_bytes = __asan_init ? 1 << 14 : 1 << 21;
	assert_int_equal(setrlimit(RLIMIT_CPU, &(struct rlimit){ 20, 20 }), 0);
	for (const char *const *piece =
		     WORDS("?key=", "sig=$", "%3Fkey%3D", "a-key:$", "a-key: a $", "token: '$",
			   "token_a = ", "<token>", "://", " --token \"$", " --token='", " -u ",
			   "curl -", "curl,\n", "-", " ", "Bearer ", "auth=('a", "eyJ",
			   "key\\u003d", "token_a=\\'a");
	     *piece; piece++) {
		scoped_buffer struct buffer text = { 0 };
		while (text.length < text_bytes)
			buffer_add_text(&text, *piece);
		buffer_add_text(&text, "\n/o?sig=last-one");
		scoped_free char *redacted = redact_text(text.data);
		assert_true(text_ends_with(redacted, "\n/o?sig=" REDACTED));
	}
}

TEST(any_mixture_of_syntax_is_read_within_its_bounds)
{
	static const char *const pieces[] = {
		"token", "a-key", "key",     "=",  ":",	  " ",	  "\n",	     "'",
		"\"",	 "\\",	  "--",	     "-u", "-",	  "curl", ",",	     "%3D",
		"%26",	 "?",	  "<",	     ">",  "://", "@",	  "Bearer ", "eyJ0123456789ab",
		".",	 "u0026", "\\u003d", "b",  "$",	  "x1"
	};
	uint64_t seed = 1;
	for (int round = 0; round < 50000; round++) {
		scoped_buffer struct buffer text = { 0 };
		for (uint64_t left = 1 + random_below(&seed, 10); left; left--)
			buffer_add_text(&text, pieces[random_below(&seed, ARRAY_LENGTH(pieces))]);
		scoped_free char *redacted = redact_text(text.data);
		assert_true(strstr(redacted, REDACTED) || text_equal(redacted, text.data));
	}
}

static void *add_many_secrets(void *done)
{
	for (int i = 0; i < 20000; i++) {
		scoped_free char *secret = xasprintf("shared%0*d", 1 + i % 50, i);
		known_secrets_add(secret);
	}
	atomic_store((atomic_bool *)done, true);
	return NULL;
}

TEST(one_thread_may_learn_secrets_while_another_hides_them)
{
	pthread_t thread;
	atomic_bool done = false;
	known_secrets_add("shared-first");
	assert_int_equal(pthread_create(&thread, NULL, add_many_secrets, &done), 0);
	do
		assert_text(redact_text("a shared-first b"), "a REDACTED b");
	while (!atomic_load(&done));
	pthread_join(thread, NULL);
	assert_text(redact_text("shared0"), REDACTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_objects_identity_leaves_out_only_signature_and_credentials),
		cmocka_unit_test(secrets_are_hidden_and_the_rest_is_kept),
		cmocka_unit_test(a_remembered_secret_is_hidden_when_it_stands_alone),
		cmocka_unit_test(curls_logins_and_cookies_are_remembered),
		cmocka_unit_test(secrets_in_urls_are_hidden),
		cmocka_unit_test(secrets_in_commands_are_hidden),
		cmocka_unit_test(secrets_in_output_are_hidden),
		cmocka_unit_test(what_only_resembles_a_secret_is_kept),
		cmocka_unit_test(a_dummy_or_a_plain_word_does_not_spoil_paths),
		cmocka_unit_test(a_short_secret_is_hidden_by_the_word_before_it),
		cmocka_unit_test(repeating_the_start_of_a_secret_costs_no_more_than_other_text),
		cmocka_unit_test(any_mixture_of_syntax_is_read_within_its_bounds),
		cmocka_unit_test(one_thread_may_learn_secrets_while_another_hides_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
