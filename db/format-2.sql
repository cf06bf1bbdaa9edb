-- Format 2 adds files, the profile, and where the time went.
PRAGMA user_version = 2;

ALTER TABLE run ADD files_exact INTEGER;
ALTER TABLE run ADD file_reads INTEGER;
ALTER TABLE run ADD file_bytes_read INTEGER;
ALTER TABLE run ADD file_writes INTEGER;
ALTER TABLE run ADD file_bytes_written INTEGER;
ALTER TABLE run ADD disk_bytes_read INTEGER;
ALTER TABLE run ADD gil_held REAL;
ALTER TABLE run ADD measured_peak_rss_bytes INTEGER;
ALTER TABLE run ADD profile_samples INTEGER;
ALTER TABLE run ADD cpu_samples INTEGER;
ALTER TABLE run ADD cpu_sampler TEXT;
ALTER TABLE run ADD gil_waiters REAL;
ALTER TABLE run ADD startup_cpu_s REAL;
ALTER TABLE run ADD mirror_fetches INTEGER;

ALTER TABLE run_phase ADD file_reads INTEGER;
ALTER TABLE run_phase ADD file_bytes_read INTEGER;
ALTER TABLE run_phase ADD file_writes INTEGER;
ALTER TABLE run_phase ADD file_bytes_written INTEGER;
ALTER TABLE run_phase ADD disk_bytes_read INTEGER;
ALTER TABLE run_phase ADD gil_held REAL;
ALTER TABLE run_phase ADD measured_peak_rss_bytes INTEGER;

ALTER TABLE run_crash ADD site TEXT;

ALTER TABLE run_request ADD object INTEGER;
ALTER TABLE run_request ADD sent_s REAL;
ALTER TABLE run_request ADD ended_by TEXT;
ALTER TABLE run_request ADD site TEXT;
ALTER TABLE run_request ADD content_length INTEGER;
ALTER TABLE run_request ADD continue_wait_s REAL;
ALTER TABLE run_request ADD unread_s REAL;
ALTER TABLE run_request ADD window_wait_s REAL;
ALTER TABLE run_request ADD content_encoding TEXT;

ALTER TABLE run_connection ADD failure TEXT;
ALTER TABLE run_connection ADD failure_detail TEXT;
ALTER TABLE run_connection ADD lookup_s REAL;
ALTER TABLE run_connection ADD window_bytes INTEGER;

ALTER TABLE run_finding ADD site TEXT;

CREATE TABLE run_file (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    path TEXT NOT NULL, is_code INTEGER NOT NULL, mapped INTEGER NOT NULL,
    opens INTEGER, failed_opens INTEGER,
    reads INTEGER, bytes_read INTEGER, distinct_bytes_read INTEGER,
    writes INTEGER, bytes_written INTEGER, io_s REAL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_file_access (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    file INTEGER NOT NULL, -- A position in run_file.
    phase INTEGER, pid INTEGER, is_write INTEGER NOT NULL, "offset" INTEGER, bytes INTEGER,
    start_s REAL, end_s REAL, site TEXT,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_profile_row (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    kind TEXT NOT NULL, name TEXT NOT NULL, seconds REAL, requests INTEGER, bytes INTEGER,
    startup_s REAL, codec INTEGER, source TEXT,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_time_spent (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    activity TEXT NOT NULL, seconds REAL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_moment (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    time_s REAL, rss_bytes INTEGER, busy_cores REAL, activity TEXT,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

DROP VIEW results;
CREATE VIEW results AS
SELECT run_id, batch_id, label, suite, case_name, params, repeat, command, run.started_at, machine,
       status, reason, measured, exit_code, signal, total_s, peak_rss_bytes, checksum,
       stdout_tail, stderr_tail, attribution, dropped_packets, requests_exact,
       wall_s, user_s, system_s, requests, connections, packets_down, packets_up,
       wire_bytes_down, wire_bytes_up, body_bytes_down, body_bytes_up, in_flight_s, max_concurrency,
       measure, expected, requests_lower_bound, origin, origin_url, link_mbit,
       file_reads, file_bytes_read, file_writes, file_bytes_written, files_exact, disk_bytes_read,
       gil_held, measured_peak_rss_bytes, gil_waiters, profile_samples, cpu_samples, cpu_sampler,
       startup_cpu_s, mirror_fetches
FROM run JOIN batch USING (batch_id);

DROP VIEW phases;
CREATE VIEW phases AS
SELECT run_id, phase, start_s,
       wall_s, user_s, system_s, requests, connections, packets_down, packets_up,
       wire_bytes_down, wire_bytes_up, body_bytes_down, body_bytes_up, in_flight_s, max_concurrency,
       finished,
       file_reads, file_bytes_read, file_writes, file_bytes_written,
       measured_peak_rss_bytes AS peak_rss_bytes, disk_bytes_read
FROM run_phase;

DROP VIEW crashes;
CREATE VIEW crashes AS
SELECT run_id, pid, command, signal, fault_address, phase, signature, backtrace,
       meaning, place, time_s, site
FROM run_crash;

DROP VIEW requests;
CREATE VIEW requests AS
SELECT r.run_id, r.position + 1 AS seq, p.phase, connection, protocol, method, url,
       range_start, range_end, http_status, body_bytes, r.start_s, response_start_s, end_s,
       complete, exact,
       r.body_bytes_up, "range" AS range_header, content_range, content_type, location, retry_after,
       cache,
       site, object, sent_s, ended_by, content_length, continue_wait_s, unread_s, window_wait_s,
       content_encoding
FROM run_request r LEFT JOIN run_phase p ON p.run_id = r.run_id AND p.position = r.phase;

DROP VIEW connections;
CREATE VIEW connections AS
SELECT run_id, connection, transport, peer, server_name, protocol, internal, connect_s, handshake_s,
       wire_bytes_down, wire_bytes_up, retransmits, opaque_reason,
       local, tls, start_s, end_s, packets_down, packets_up, frame_bytes_down, frame_bytes_up,
       failure, failure_detail, lookup_s, window_bytes
FROM run_connection;

DROP VIEW findings;
CREATE VIEW findings AS
SELECT run_id, rule, message, seconds_lost, bytes_wasted, site FROM run_finding;

CREATE VIEW files AS
SELECT run_id, path, CASE WHEN is_code THEN 'code' ELSE 'data' END AS kind, opens, failed_opens,
       reads, bytes_read, distinct_bytes_read, writes, bytes_written, io_s, mapped
FROM run_file;

CREATE VIEW file_accesses AS
SELECT a.run_id, a.position + 1 AS seq, p.phase, pid, path,
       CASE WHEN is_write THEN 'write' ELSE 'read' END AS operation,
       "offset", bytes, a.start_s, end_s, site
FROM run_file_access a
JOIN run_file f ON f.run_id = a.run_id AND f.position = a.file
LEFT JOIN run_phase p ON p.run_id = a.run_id AND p.position = a.phase;

CREATE VIEW time_spent AS SELECT run_id, activity, seconds FROM run_time_spent;
CREATE VIEW profile AS
SELECT run_id, kind, name, seconds, requests, bytes, startup_s, codec, source FROM run_profile_row;
CREATE VIEW samples AS SELECT run_id, time_s, rss_bytes, busy_cores, activity FROM run_moment;
