/*
 * One read or write, whether it was an HTTP request or a system call on a data file.
 *
 * The ledger and the file accesses hold what was seen; an access says what it means. Whether it
 * failed, which object it was for, which of its bytes it moved and whether it was sent again are
 * decided here and nowhere else, so the rules, the waterfalls, the byte map and the exports agree.
 * A cursor gives the accesses one at a time and needs no memory. A gathered list adds what shows
 * only beside the others.
 */
#pragma once

#include "record/result.h"

enum __attribute__((packed)) access_source {
	SOURCE_HTTP = 1,
	SOURCE_FILE = 2,
	SOURCE_ANY = SOURCE_HTTP | SOURCE_FILE,
};

enum __attribute__((packed)) access_kind {
	ACCESS_READ,	/* A GET of an object, or a read of a file. */
	ACCESS_WRITE,	/* PUT, PATCH or DELETE, or a write to a file. */
	ACCESS_HEAD,	/* Asks only whether the object is there, and how large. */
	ACCESS_LISTING, /* A GET of a folder, or of a bucket's keys. */
	ACCESS_OTHER,	/* Any other method, or a request that could not be read. */
};

/* An error's status decides the outcome even if its body did not arrive whole. */
enum __attribute__((packed)) access_outcome {
	OUTCOME_OK,
	OUTCOME_REDIRECTED,
	OUTCOME_MISSING,   /* 404, 410 or 416, which is an answer: Zarr leaves empty chunks out. */
	OUTCOME_ABANDONED, /* The client stopped reading a response that had begun. */

	/* The failures. */
	OUTCOME_DENIED,	   /* 401, 403 or 407 */
	OUTCOME_THROTTLED, /* 429 or 503 */
	OUTCOME_REJECTED,  /* Any other 4xx but 408. */
	OUTCOME_SERVER_ERROR,
	OUTCOME_CUT_SHORT,
	OUTCOME_UNANSWERED, /* No response began, whoever gave up; or 408. */
	OUTCOME_WRONG,	    /* Another range than was asked for, a compressed one, or a web page. */
	OUTCOME_COUNT,
};
const char *outcome_name(enum access_outcome outcome); /* "cut short" */

struct access {
	const struct request *request; /* NULL for a file. */
	const char *name;	       /* The URL or the path; NULL if it could not be read. */
	const char *site;	       /* The line of the user's code, or NULL. */
	int64_t object; /* Equal for the same object. For a file, its index in the ledger. */
	int64_t offset; /* Of the first byte that was moved; or UNKNOWN. */
	int64_t bytes;	/* What a write sent or anything else brought; never negative. */
	double start_s, end_s;
	double wait_s; /* Until the response began or was given up; 0 for a file. */
	int32_t phase; /* An index into the result's phases, or UNKNOWN. */
	enum access_source source;
	enum access_kind kind;
	enum access_outcome outcome;
	/* The outcome is a failure, and no mere guess from traffic that could not be read. */
	bool failed : 1;

	/* Only in a gathered list. */
	bool alone : 1; /* It overlapped no other. */
	double share_s; /* Of the time in flight: each moment is split among its accesses. */
	double retry_s; /* When it was sent again after failing, in any phase; or NAN. */
};

struct access_cursor {		     /* Set the first two members. */
	const struct result *result; /* With its ledger. */
	enum access_source sources;
	size_t requests, file_accesses; /* How many of each it has passed. */
};

/* Gives the next in order of start, or returns false. It points into the result. */
bool access_next(struct access_cursor *cursor, struct access *access);
size_t access_count(const struct result *result, enum access_source sources);
/* The same, with the file accesses that came too late to get a row. */
int64_t access_count_made(const struct result *result, enum access_source sources);
/* From the first start to the last end; NAN without any access. */
void access_extent_in_time(const struct result *result, double *from_s, double *to_s);
bool access_is_measured(const struct access *access, const struct result *result);

/* A request's method, which is NULL if it could not be read; or "read" or "write". */
const char *access_verb(const struct access *access);
/* Its response began, and it did not fail. */
bool access_is_answered(const struct access *access);
bool access_is_unfinished(const struct access *access); /* Unanswered, or cut short. */
/* From the request's last byte until its response began: the wait without the sending. */
double access_server_wait_s(const struct access *access);
bool access_is_zarr_metadata(const struct access *access);
/* The server compressed the response, so that a range counts compressed bytes. */
bool access_is_encoded(const struct access *access);
bool access_got_web_page(const struct access *access); /* A whole, small HTML page. */
/* Asks what is there rather than for data: a HEAD, a listing, or a Zarr metadata file. */
bool access_is_probe(const struct access *access);
/* Also a probe's 403, which is how S3 tells those who may not list a bucket of a missing key. */
bool access_found_nothing(const struct access *access);
/* The size of the range that the server disregarded, 0 if it is not known; else UNKNOWN. */
int64_t access_ignored_range_bytes(const struct access *access);
/* A read that brought what it asked for, from a known place. */
bool access_is_good_read(const struct access *access);
int64_t access_object_bytes(const struct access *access); /* The object's size, or UNKNOWN. */

struct byte_range {
	int64_t first, last; /* Inclusive. Either may be UNKNOWN. */
};
/* What a GET asked for, cut to the object's size where the response tells it. */
struct byte_range access_asked(const struct access *access);
