/* The user who typed sudo: finding out who it was, and becoming them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct invoker {
	bool parent_is_sudo;
	uid_t uid; /* 0 without sudo. */
	gid_t gid;
	long shell_umask; /* -1 if unknown. */
	pid_t shell;	  /* The user's process that started sudo; 0 if unknown. */
	/* What sudo was started with. Root never looks inside. */
	struct buffer environment, sudo_words;
};

int invoker_identify(struct invoker *invoker, struct error *err);
/* Takes on the user's ids and groups for good, and keeps no capability but CAP_SYS_NICE if asked.
 */
int invoker_become(const struct invoker *invoker, bool keep_priority_right, struct error *err);
void invoker_give_up_priority_right(void);

/* Makes `environ`, the umask and limits what they were before sudo. Call it after invoker_become.
 */
void invoker_restore_environment(const struct invoker *invoker);
void invoker_free(struct invoker *invoker);
#define scoped_invoker __attribute__((cleanup(invoker_free)))
