/*
 * The functions that netbench uses and glibc 2.28 lacks, for the binary tarball. This comes before
 * every source file, so it includes nothing and spells out the types.
 */
#pragma once

struct timespec;

void closefrom(int first_fd);
long getdents64(int fd, void *buffer, unsigned long buffer_bytes);
int gettid(void);
int tgkill(int pid, int tid, int signal);
const char *sigabbrev_np(int signal);
int pthread_cond_clockwait(void *condition, void *mutex, int clock, const struct timespec *until);
int sem_clockwait(void *semaphore, int clock, const struct timespec *until);
