/* Signals as something to poll, whichever thread they land on. */
#pragma once

/* Readable after a SIGCHLD or an interrupt, until it is cleared; -1 with errno on failure. */
int wakeup_fd(void);
void wakeup_clear(void);
unsigned wakeup_suspensions(void);   /* How often Ctrl-Z has stopped netbench. */
unsigned wakeup_continuations(void); /* How often it got SIGCONT, whether stopped or not. */
