/* Errors travel up as a message and an exit status; only main prints them. */
#pragma once

enum exit_status {
	EXIT_OK = 0,
	EXIT_TROUBLE = 1, /* A run went wrong, a budget broke or something regressed. */
	EXIT_BAD_INPUT = 2,
	EXIT_CANNOT = 3, /* netbench itself could not measure or store. */
	EXIT_INTERRUPTED = 130,
};

struct error {
	enum exit_status status;
	char message[1024];
};

#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))

/* Sets the message; "%m" names errno. Use the macros below. */
void error_format(struct error *err, enum exit_status status, const char *format, ...)
	PRINTF_LIKE(3);
void error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline int error_result(void)
{
	return -1;
}

/* Each yields -1, in a way that the compiler and the analyser can see. */
#define error_input(err, ...) (error_format(err, EXIT_BAD_INPUT, __VA_ARGS__), error_result())
#define error_system(err, ...) (error_format(err, EXIT_CANNOT, __VA_ARGS__), error_result())
/* Puts "CONTEXT: " before the message and keeps its status. */
#define error_prefix(err, ...) (error_prepend(err, __VA_ARGS__), error_result())

/* Prints "netbench: MESSAGE" on stderr, redacted and safe for a terminal; returns the status. */
int error_print(const struct error *err);
/* The same line, for something that does not stop the program. */
void warn_user(const char *format, ...) PRINTF_LIKE(1);
