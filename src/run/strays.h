/*
 * Notices a mirrored case's connections that go past the origin, and refuses them if it is offline.
 * A seccomp filter holds each connect that the probe did not make until the guard has looked at it.
 * This catches mistakes, and is no sandbox. It runs in the guard, so it allocates nothing.
 */
#pragma once

#include "base/steering.h"

struct strays {
	struct steering *steering;
	int fd; /* Readable when a connect waits; -1 if nothing is watched. */
};

/* Watches this process's future children, if their environment says that they are mirrored. */
struct strays strays_watch(char *const *environment);
void strays_answer(const struct strays *strays);
