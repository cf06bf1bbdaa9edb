#include "process/backtrace.h"

#include "base/strlist.h"
#include "base/text.h"
#include "tests/unit.h"

static struct map texts;

/* From words such as "function@module:line"; a leading ! marks the frame that was interrupted. */
static void add_frames(struct frame_list *frames, const char *words, int times)
{
	scoped_strlist struct strlist list = { 0 };
	strlist_split(&list, words, ' ');
	while (times--)
		array_each(word, &list) {
			const char *text = *word + (**word == '!'), *at = strchr(text, '@');
			scoped_free char *function = xstrndup(text, (size_t)(at - text));
			scoped_free char *module = xstrndup(at + 1, strcspn(at + 1, ":"));
			*array_push(frames) =
				(struct frame){ map_intern(&texts, text),
						map_intern(&texts, function),
						map_intern(&texts, module), **word == '!' };
		}
}

static const char *blame(const char *native, const char *python)
{
	scoped_backtrace struct backtrace backtrace = { 0 };
	add_frames(&backtrace.native, native, 1);
	if (python)
		add_frames(&backtrace.python, python, 1);
	return backtrace_blame(&backtrace, false)->text;
}

static struct signature sign(const char *native, const char *recursion)
{
	scoped_backtrace struct backtrace backtrace = { 0 };
	add_frames(&backtrace.native, native, 1);
	if (recursion)
		add_frames(&backtrace.native, recursion, 500);
	return backtrace_signature(&backtrace, "SIGSEGV", recursion != NULL);
}

TEST(recursion_is_folded)
{
	scoped_backtrace struct backtrace backtrace = { 0 };
	add_frames(&backtrace.native, "leaf@x", 3);
	add_frames(&backtrace.native, "a@x b@x", 2001);
	add_frames(&backtrace.native, "main@x", 1);
	add_frames(&backtrace.python, "f@y.py", 4);
	scoped_free char *text = backtrace_text(&backtrace);
	assert_string_equal(text, "leaf@x\nleaf@x\nleaf@x\na@x\nb@x\n"
				  "... the 2 frames above, 2,000 more times\nmain@x\n"
				  "Python:\nf@y.py\n... the frame above, 3 more times");
}

TEST(a_deep_stack_keeps_both_ends)
{
	scoped_backtrace struct backtrace backtrace = { 0 };
	for (int i = 1; i <= 1000; i++) {
		scoped_free char *word = xasprintf("f%d@x", i);
		add_frames(&backtrace.native, word, 1);
	}
	scoped_free char *text = backtrace_text(&backtrace);
	assert_non_null(strstr(text, "f150@x\n... 800 lines left out\nf951@x\n"));
	assert_true(text_starts_with(text, "f1@x\n") && text_ends_with(text, "f1000@x"));
}

TEST(blame_passes_over_runtimes_and_handlers)
{
	assert_string_equal(blame("memcpy@libc.so.6 copy@libcurl.so main@x", NULL),
			    "copy@libcurl.so");
	assert_string_equal(blame("abort@libc.so.6 report@libjvm.so !inflate@libz.so", NULL),
			    "inflate@libz.so");
	assert_string_equal(
		blame("PyGILState_Ensure@python3.11 close@h5fd.so exit@libc.so.6", NULL),
		"close@h5fd.so");
	assert_string_equal(blame("abort@libc.so.6 _PyEval_EvalFrameDefault@python3.11 call@ext.so",
				  "stop@job.py"),
			    "stop@job.py");
	assert_string_equal(blame("free@libc.so.6 start_thread@libc.so.6", NULL), "free@libc.so.6");
}

TEST(a_signature_follows_functions_and_not_lines)
{
	assert_string_equal(sign("memcpy_avx@libc.so.6 f@x:1 g@x:2", NULL).text,
			    sign("memcpy_sse@libc.so.6 f.part.0@x:7 g@x:9", NULL).text);
	assert_string_not_equal(sign("f@x g@x", NULL).text, sign("f@x h@x", NULL).text);
	assert_string_equal(sign("log@x", "a@x b@x").text,
			    sign("malloc@libc.so.6", "b@x a@x").text);
	assert_string_not_equal(sign("log@x", "a@x b@x").text, sign("log@x", "c@x").text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_is_folded),
		cmocka_unit_test(a_deep_stack_keeps_both_ends),
		cmocka_unit_test(blame_passes_over_runtimes_and_handlers),
		cmocka_unit_test(a_signature_follows_functions_and_not_lines),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	map_free(&texts);
	return failed;
}
