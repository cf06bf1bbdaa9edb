#include "profile/candidate.h"

struct candidate candidate_combine(struct candidate a, struct candidate b)
{
	if (a.strength != b.strength)
		return a.strength > b.strength ? a : b;
	return (struct candidate){ a.site == b.site ? a.site : NULL, a.strength,
				   a.in_package && b.in_package };
}

static struct candidate candidate_of(const struct observed_thread *thread, enum strength strength)
{
	return (struct candidate){ thread->place.is_guess ? NULL : thread->place.site, strength,
				   thread->place.callee == CALLS_PACKAGE };
}

static bool awaits_workers(const struct observed_thread *thread)
{
	return thread->place.callee == CALLS_WORKERS || thread->wait.kind == WAIT_CHILD;
}

static struct candidate on_requests(const struct observed_thread *thread)
{
	if (awaits_workers(thread))
		return candidate_of(thread, STRENGTH_WEAK);
	/* It may have started a request, but at a line that it has since left. */
	if (thread->wait.kind == WAIT_SLEEP ||
	    (thread->wait.kind == WAIT_NONE && thread->place.callee == CALLS_NO_PYTHON))
		return (struct candidate){ .strength = STRENGTH_WEAK };
	/* One that listens on a pipe all run long must not be blamed for the others' requests. */
	bool is_parked = observed_is_parked(thread) && thread->place.callee != CALLS_PACKAGE;
	return candidate_of(thread, thread->wait.kind == WAIT_NONE || is_parked ? STRENGTH_WEAK
										: STRENGTH_STRONG);
}

struct candidate candidate_for_requests(const struct observed *observed)
{
	struct candidate all = { 0 };
	array_each(process, &observed->processes)
		array_each(thread, &(*process)->threads)
			if (thread->place.site || thread->place.is_guess)
				all = candidate_combine(all, on_requests(thread));
	return all;
}

static struct candidate on_files(const struct observed_thread *thread, bool library_thread_ran)
{
	if (awaits_workers(thread)) {
		struct candidate candidate =
			candidate_of(thread, library_thread_ran ? STRENGTH_STRONG : STRENGTH_WEAK);
		candidate.in_package = true; /* No thread of the user's is left that could read. */
		return candidate;
	}
	if (!thread->now.may_have_run && thread->now.state != 'D' &&
	    thread->place.callee != CALLS_PACKAGE)
		return candidate_of(thread, thread->wait.kind == WAIT_SLEEP ? STRENGTH_NONE
									    : STRENGTH_WEAK);
	return thread->wait.kind == WAIT_SLEEP ? (struct candidate){ .strength = STRENGTH_STRONG }
					       : candidate_of(thread, STRENGTH_STRONG);
}

struct candidate candidate_for_files(const struct observed_process *process)
{
	bool library_thread_ran = false, has_site = false;
	array_each(thread, &process->threads) {
		library_thread_ran |= !thread->place.site && thread->now.may_have_run;
		has_site |= thread->place.site != NULL;
	}
	struct candidate all = { 0 };
	if (!has_site && process->parent) {
		array_each(thread, &process->parent->threads)
			if (thread->place.site && awaits_workers(thread))
				all = candidate_combine(all, candidate_of(thread, STRENGTH_WEAK));
		all.in_package = true;
	}
	array_each(thread, &process->threads)
		if (thread->place.site || thread->place.is_guess)
			all = candidate_combine(all, on_files(thread, library_thread_ran));
	return all.strength ? all : (struct candidate){ 0 };
}
