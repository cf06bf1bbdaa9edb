#include "mirror/journal.h"

#include <stdarg.h>

#include "base/files.h"
#include "base/redact.h"
#include "base/text.h"

const char *const journal_names[JOURNAL_KINDS] = {
	[JOURNAL_MISSING] = "missing",	       [JOURNAL_MIXED] = "mixed",
	[JOURNAL_UNREACHABLE] = "unreachable", [JOURNAL_DISTRUSTED] = "distrusted",
	[JOURNAL_REFUSED] = "refused",	       [JOURNAL_UNSTORED] = "unstored",
	[JOURNAL_CHANGED] = "changed",	       [JOURNAL_REDACTED] = "redacted",
	[JOURNAL_FETCHED] = "fetched",
};

void journal_add(int fd, enum journal_kind kind, const char *format, ...)
{
	scoped_free char *sentence = NULL;
	va_list arguments;
	va_start(arguments, format);
	if (vasprintf(&sentence, format, arguments) < 0)
		abort();
	va_end(arguments);
	scoped_free char *redacted = redact_text(sentence);
	scoped_free char *printable = text_printable(redacted, KEEP_ONE_LINE);
	scoped_free char *line = xasprintf("%s %s\n", journal_names[kind], printable);
	if (fd >= 0 && write_all(fd, line, strlen(line)) < 0) {
		/* To serve on would pass a run that fetched, or lacked something, as sound. */
		warn_user("cannot write the mirror's journal: %m");
		exit(EXIT_CANNOT);
	}
	if (fd < 0 && kind != JOURNAL_FETCHED)
		warn_user("%s", sentence);
}

int journal_read(struct journal *journal, const char *path)
{
	scoped_stream FILE *file = fopen(path, "re");
	scoped_free char *line = NULL;
	for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
		char *sentence = line, *name = strsep(&sentence, " ");
		for (int kind = 0; sentence && kind < JOURNAL_KINDS; kind++)
			if (text_equal(name, journal_names[kind]) && !journal->counts[kind]++)
				journal->first[kind] = xstrndup(sentence, strcspn(sentence, "\n"));
	}
	return file && !ferror(file) ? 0 : -1;
}

void journal_free(struct journal *journal)
{
	for (int kind = 0; kind < JOURNAL_KINDS; kind++)
		free(take(journal->first[kind]));
}
