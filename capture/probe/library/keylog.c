/*
 * Makes OpenSSL log its session keys to $SSLKEYLOGFILE.
 *
 * It lands in every program of the case, most of which have no libssl and some of which have two.
 * So it links none, does nothing until one of its three functions is called, and then works with
 * the very library that the call was meant for. An SSL_METHOD is static data of its library, and so
 * names the right one.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "capture/probe/library/probe.h"

typedef void keylog_fn(const void *ssl, const char *line);

EXPORTED void *SSL_CTX_new(const void *method);
EXPORTED void *SSL_CTX_new_ex(void *library_context, const char *properties, const void *method);
EXPORTED void *SSL_new(void *context);

static char log_path[PATH_MAX];

/* Before the program can clear its environment, or change it on another thread. */
__attribute__((constructor)) static void remember_log_path(void)
{
	const char *path = secure_getenv("SSLKEYLOGFILE");
	if (path && strlen(path) < sizeof log_path)
		memcpy(log_path, path, strlen(path) + 1);
}

/* Holds no descriptor, which a program might close or count. One write keeps the line whole. */
static void append(const char *line)
{
	int saved = errno;
	struct iovec parts[] = { { (void *)line, strlen(line) }, { "\n", 1 } };
	int fd = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd >= 0) {
		(void)!writev(fd, parts, 2);
		close(fd);
	}
	errno = saved;
}

/*
 * A callback gets no argument of ours, so each of the program's own callbacks is chained to by a
 * hook of its own. The first hook stands in for none.
 */
#define HOOK_COUNT 8
static keylog_fn *_Atomic chained[HOOK_COUNT];

#define DEFINE_HOOK(slot)                                          \
	static void hook_##slot(const void *ssl, const char *line) \
	{                                                          \
		append(line);                                      \
		if (chained[slot])                                 \
			chained[slot](ssl, line);                  \
	}
DEFINE_HOOK(0)
DEFINE_HOOK(1)
DEFINE_HOOK(2)
DEFINE_HOOK(3)
DEFINE_HOOK(4)
DEFINE_HOOK(5)
DEFINE_HOOK(6)
DEFINE_HOOK(7)
static keylog_fn *const hooks[HOOK_COUNT] = { hook_0, hook_1, hook_2, hook_3,
					      hook_4, hook_5, hook_6, hook_7 };

/* What to install in place of `current`: itself if it is a hook, or if none is left. */
static keylog_fn *hook_for(keylog_fn *current)
{
	if (!current)
		return hooks[0];
	for (int slot = 0; slot < HOOK_COUNT; slot++)
		if (current == hooks[slot])
			return current;
	for (int slot = 1; slot < HOOK_COUNT; slot++) {
		keylog_fn *holder = NULL;
		if (atomic_compare_exchange_strong(&chained[slot], &holder, current) ||
		    holder == current)
			return hooks[slot];
	}
	return current;
}

/* `real` is any function of the context's library. Returns the context. */
static void *install_hook(void *context, const void *real)
{
	if (!context || !real || !log_path[0])
		return context;
	int saved = errno;
	keylog_fn *(*get)(const void *) = next_find_near(real, "SSL_CTX_get_keylog_callback");
	void (*set)(void *, keylog_fn *) = next_find_near(real, "SSL_CTX_set_keylog_callback");
	keylog_fn *current = get ? get(context) : NULL, *hook = hook_for(current);
	if (get && set && hook != current)
		set(context, hook);
	errno = saved;
	return context;
}

void *SSL_CTX_new(const void *method)
{
	void *(*real)(const void *) = next_find_for(__func__, method, __builtin_return_address(0));
	return real ? install_hook(real(method), real) : NULL;
}

void *SSL_CTX_new_ex(void *library_context, const char *properties, const void *method)
{
	void *(*real)(void *, const char *, const void *) =
		next_find_for(__func__, method, __builtin_return_address(0));
	return real ? install_hook(real(library_context, properties, method), real) : NULL;
}

/* A context starts with its method; OpenSSL 3 puts one pointer before it. Only a clue. */
static const void *guess_method(const void *const *context)
{
	for (int word = 0; context && word < 2; word++)
		if (next_find_near(context[word], "SSL_new"))
			return context[word];
	return NULL;
}

/* By now the program may have replaced the hook with a callback of its own. */
void *SSL_new(void *context)
{
	void *(*real)(void *) =
		next_find_for(__func__, guess_method(context), __builtin_return_address(0));
	return real ? real(install_hook(context, real)) : NULL;
}
