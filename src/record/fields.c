#include "record/fields.h"

#include "base/text.h"
#include "record/batch.h"
#include "record/result.h"

/* clang-format off */
#define TYPE_OF(value) _Generic(value, const char *: FIELD_TEXT, int64_t: FIELD_INTEGER, \
				double: FIELD_REAL, bool: FIELD_BOOL, enum status: FIELD_STATUS)
#define DESCRIBE(record, name, member) \
	name, TYPE_OF(((struct record *)NULL)->member), offsetof(struct record, member)
#define FIELD(record, member) { DESCRIBE(record, #member, member) }
#define OF_BATCH(member) { DESCRIBE(result, #member, member), .of_batch = true }
#define RUN_FIGURE(id, name, ...) FIELD(result, name),
#define MEASURED_FIGURE(id, name, ...) { DESCRIBE(result, #name, figures.name) },
#define PHASE_FIGURE(id, name, ...) { DESCRIBE(phase, #name, figures.name) },
/* clang-format on */

const struct field batch_fields[] = {
	FIELD(batch, batch_id),
	FIELD(batch, uid),
	FIELD(batch, kind),
	FIELD(batch, label),
	FIELD(batch, started_at),
	FIELD(batch, finished_at),
	FIELD(batch, machine),
	FIELD(batch, cpu),
	FIELD(batch, kernel),
	FIELD(batch, file_system),
	FIELD(batch, cores),
	FIELD(batch, memory_bytes),
	FIELD(batch, load),
	FIELD(batch, netbench_version),
	FIELD(batch, git_commit),
	FIELD(batch, folder),
	FIELD(batch, plan),
	FIELD(batch, planned_runs),
	{ 0 },
};

const struct field result_fields[] = {
	FIELD(result, run_id),
	FIELD(result, batch_id),
	OF_BATCH(label),
	OF_BATCH(machine),
	OF_BATCH(batch_kind),
	FIELD(result, suite),
	FIELD(result, case_name),
	FIELD(result, params),
	FIELD(result, repeat),
	FIELD(result, command),
	FIELD(result, started_at),
	FIELD(result, measure),
	FIELD(result, expected),
	FIELD(result, origin),
	FIELD(result, origin_url),
	FIELD(result, link_mbit),
	OF_BATCH(cores),
	FIELD(result, status),
	FIELD(result, reason),
	FIELD(result, measured),
	FIELD(result, exit_code),
	FIELD(result, signal),

	FIELD(result, checksum),
	FIELD(result, stdout_tail),
	FIELD(result, stderr_tail),
	FIELD(result, attribution),
	FIELD(result, dropped_packets),
	FIELD(result, requests_exact),
	FIELD(result, requests_lower_bound),
	FIELD(result, files_exact),
	FIELD(result, mirror_fetches),
	FIELD(result, profile_samples),
	FIELD(result, cpu_samples),
	FIELD(result, cpu_sampler),
	FIELD(result, gil_waiters),
	FIELD(result, startup_cpu_s),
	FIGURE_TABLE(MEASURED_FIGURE, RUN_FIGURE, FIGURE_NONE){ 0 },
};

const struct field phase_fields[] = {
	FIELD(phase, phase),
	FIELD(phase, start_s),
	FIELD(phase, finished),
	FIGURE_TABLE(PHASE_FIGURE, FIGURE_NONE, FIGURE_NONE){ 0 },
};

const struct field span_fields[] = {
	FIELD(span, phase),
	FIELD(span, start_s),
	{ 0 },
};

const struct field request_fields[] = {
	FIELD(request, protocol),
	FIELD(request, method),
	FIELD(request, url),
	FIELD(request, range),
	FIELD(request, content_range),
	FIELD(request, content_type),
	FIELD(request, content_encoding),
	FIELD(request, location),
	FIELD(request, retry_after),
	FIELD(request, cache),
	FIELD(request, connection),
	FIELD(request, phase),
	FIELD(request, range_start),
	FIELD(request, range_end),
	FIELD(request, http_status),
	FIELD(request, body_bytes),
	FIELD(request, body_bytes_up),
	FIELD(request, start_s),
	FIELD(request, response_start_s),
	FIELD(request, end_s),
	FIELD(request, complete),
	FIELD(request, exact),
	FIELD(request, object),
	FIELD(request, sent_s),
	FIELD(request, ended_by),
	FIELD(request, site),
	FIELD(request, content_length),
	FIELD(request, continue_wait_s),
	FIELD(request, unread_s),
	FIELD(request, window_wait_s),
	{ 0 },
};

const struct field connection_fields[] = {
	FIELD(connection, transport),
	FIELD(connection, local),
	FIELD(connection, peer),
	FIELD(connection, server_name),
	FIELD(connection, protocol),
	FIELD(connection, tls),
	FIELD(connection, opaque_reason),
	FIELD(connection, connection),
	FIELD(connection, packets_down),
	FIELD(connection, packets_up),
	FIELD(connection, wire_bytes_down),
	FIELD(connection, wire_bytes_up),
	FIELD(connection, frame_bytes_down),
	FIELD(connection, frame_bytes_up),
	FIELD(connection, retransmits),
	FIELD(connection, start_s),
	FIELD(connection, end_s),
	FIELD(connection, connect_s),
	FIELD(connection, handshake_s),
	FIELD(connection, internal),
	FIELD(connection, failure),
	FIELD(connection, failure_detail),
	FIELD(connection, lookup_s),
	FIELD(connection, window_bytes),
	{ 0 },
};

const struct field crash_fields[] = {
	FIELD(crash, pid),     FIELD(crash, command),	    FIELD(crash, signal),
	FIELD(crash, meaning), FIELD(crash, fault_address), FIELD(crash, phase),
	FIELD(crash, place),   FIELD(crash, signature),	    FIELD(crash, backtrace),
	FIELD(crash, time_s),  FIELD(crash, site),	    { 0 },
};

const struct field stack_fields[] = {
	FIELD(stack, pid),
	FIELD(stack, kind),
	FIELD(stack, samples),
	FIELD(stack, backtrace),
	{ 0 },
};

const struct field metric_fields[] = {
	FIELD(metric, name),
	FIELD(metric, value),
	{ 0 },
};

const struct field info_fields[] = {
	FIELD(info, name),
	FIELD(info, value),
	{ 0 },
};

const struct field finding_fields[] = {
	FIELD(finding, rule),	      FIELD(finding, message), FIELD(finding, seconds_lost),
	FIELD(finding, bytes_wasted), FIELD(finding, site),    { 0 },
};

const struct field file_fields[] = {
	FIELD(file, path),	   FIELD(file, is_code),
	FIELD(file, mapped),	   FIELD(file, opens),
	FIELD(file, failed_opens), FIELD(file, reads),
	FIELD(file, bytes_read),   FIELD(file, distinct_bytes_read),
	FIELD(file, writes),	   FIELD(file, bytes_written),
	FIELD(file, io_s),	   { 0 },
};

const struct field file_access_fields[] = {
	FIELD(file_access, file),     FIELD(file_access, phase),
	FIELD(file_access, pid),      FIELD(file_access, offset),
	FIELD(file_access, bytes),    FIELD(file_access, start_s),
	FIELD(file_access, end_s),    FIELD(file_access, site),
	FIELD(file_access, is_write), { 0 },
};

const struct field profile_row_fields[] = {
	FIELD(profile_row, kind),     FIELD(profile_row, name),	  FIELD(profile_row, seconds),
	FIELD(profile_row, requests), FIELD(profile_row, bytes),  FIELD(profile_row, startup_s),
	FIELD(profile_row, codec),    FIELD(profile_row, source), { 0 },
};

const struct field time_spent_fields[] = {
	FIELD(time_spent, activity),
	FIELD(time_spent, seconds),
	{ 0 },
};

const struct field moment_fields[] = {
	FIELD(moment, time_s),
	FIELD(moment, rss_bytes),
	FIELD(moment, busy_cores),
	FIELD(moment, activity),
	{ 0 },
};

const struct field *fields_find(const struct field *fields, const char *name)
{
	for (; fields->name; fields++)
		if (text_equal(fields->name, name))
			return fields;
	return NULL;
}

void fields_set_unknown(const struct field *fields, void *record)
{
	for (; fields->name; fields++)
		if (fields->type == FIELD_INTEGER)
			*(int64_t *)field_address(fields, record) = UNKNOWN;
		else if (fields->type == FIELD_REAL)
			*(double *)field_address(fields, record) = NAN;
}

bool field_is_numeric(const struct field *field)
{
	return field->type != FIELD_TEXT && field->type != FIELD_STATUS;
}

double field_number(const struct field *field, const void *record)
{
	const void *address = field_address(field, record);
	if (field->type == FIELD_REAL)
		return *(const double *)address;
	if (field->type == FIELD_BOOL)
		return *(const bool *)address;
	if (field->type == FIELD_INTEGER && *(const int64_t *)address != UNKNOWN)
		return (double)*(const int64_t *)address;
	return NAN;
}
