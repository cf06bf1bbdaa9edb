-- Format 1. A released format's file never changes: add format-N.sql to migrate from the last.
-- The views are the public contract (docs/database.md); the tables are ours to change.
PRAGMA application_id = 0x6e626e63; -- "nbnc"
PRAGMA user_version = 1;

CREATE TABLE batch (
    batch_id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    label TEXT, started_at TEXT, finished_at TEXT,
    machine TEXT, cpu TEXT, cores INTEGER, memory_bytes INTEGER, kernel TEXT,
    file_system TEXT, load REAL, netbench_version TEXT, git_commit TEXT,
    folder TEXT, planned_runs INTEGER, plan TEXT
);

CREATE TABLE run (
    run_id INTEGER PRIMARY KEY,
    batch_id INTEGER NOT NULL REFERENCES batch,
    suite TEXT, case_name TEXT NOT NULL, params TEXT NOT NULL, repeat INTEGER,
    command TEXT, started_at TEXT, measure TEXT, expected TEXT,
    origin TEXT, origin_url TEXT, link_mbit REAL,
    status TEXT NOT NULL, reason TEXT, measured INTEGER NOT NULL,
    exit_code INTEGER, signal TEXT, total_s REAL, peak_rss_bytes INTEGER, checksum TEXT,
    attribution TEXT, dropped_packets INTEGER, requests_exact INTEGER, requests_lower_bound INTEGER,
    wall_s REAL, user_s REAL, system_s REAL, requests INTEGER, connections INTEGER,
    packets_down INTEGER, packets_up INTEGER, wire_bytes_down INTEGER, wire_bytes_up INTEGER,
    body_bytes_down INTEGER, body_bytes_up INTEGER, in_flight_s REAL, max_concurrency INTEGER,
    stdout_tail TEXT, stderr_tail TEXT
);
CREATE INDEX run_by_batch ON run (batch_id);
CREATE INDEX run_still_running ON run (batch_id) WHERE status = 'running';

-- In each table of a run's parts, `position` counts that run's rows from 0.
CREATE TABLE run_phase (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    phase TEXT NOT NULL, start_s REAL, finished INTEGER NOT NULL,
    wall_s REAL, user_s REAL, system_s REAL, requests INTEGER, connections INTEGER,
    packets_down INTEGER, packets_up INTEGER, wire_bytes_down INTEGER, wire_bytes_up INTEGER,
    body_bytes_down INTEGER, body_bytes_up INTEGER, in_flight_s REAL, max_concurrency INTEGER,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_span (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    phase INTEGER NOT NULL, -- A position in run_phase, as in run_request.
    start_s REAL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_request (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    phase INTEGER, connection INTEGER, protocol TEXT, method TEXT, url TEXT,
    range_start INTEGER, range_end INTEGER, http_status INTEGER,
    body_bytes INTEGER, body_bytes_up INTEGER,
    start_s REAL, response_start_s REAL, end_s REAL,
    complete INTEGER NOT NULL, exact INTEGER NOT NULL,
    "range" TEXT, content_range TEXT, content_type TEXT, location TEXT, retry_after TEXT, cache TEXT,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_connection (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    connection INTEGER, transport TEXT, local TEXT, peer TEXT, server_name TEXT, protocol TEXT,
    tls TEXT, internal INTEGER NOT NULL, opaque_reason TEXT,
    start_s REAL, end_s REAL, connect_s REAL, handshake_s REAL,
    packets_down INTEGER, packets_up INTEGER, wire_bytes_down INTEGER, wire_bytes_up INTEGER,
    frame_bytes_down INTEGER, frame_bytes_up INTEGER, retransmits INTEGER,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_crash (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    pid INTEGER, command TEXT, signal TEXT, meaning TEXT, fault_address TEXT, phase TEXT,
    time_s REAL, place TEXT, signature TEXT, backtrace TEXT,
    PRIMARY KEY (run_id, position)
);

CREATE TABLE run_stack (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    pid INTEGER, kind TEXT, samples INTEGER, backtrace TEXT,
    PRIMARY KEY (run_id, position)
);

CREATE TABLE run_metric (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    name TEXT NOT NULL, value NUMERIC,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_info (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    name TEXT NOT NULL, value TEXT,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE run_finding (
    run_id INTEGER REFERENCES run ON DELETE CASCADE, position INTEGER,
    rule TEXT NOT NULL, message TEXT, seconds_lost REAL, bytes_wasted INTEGER,
    PRIMARY KEY (run_id, position)
);

CREATE VIEW batches AS
SELECT batch_id, label, started_at, machine, cpu, cores, memory_bytes, kernel, netbench_version,
       git_commit, kind, finished_at, planned_runs, file_system, load, folder
FROM batch;

CREATE VIEW suites AS
SELECT batch_id, json_extract(value, '$.name') AS suite, json_extract(value, '$.path') AS path,
       json_extract(value, '$.text') AS text
FROM batch, json_each(batch.plan, '$.suites');

CREATE VIEW results AS
SELECT run_id, batch_id, label, suite, case_name, params, repeat, command, run.started_at, machine,
       status, reason, measured, exit_code, signal, total_s, peak_rss_bytes, checksum,
       stdout_tail, stderr_tail, attribution, dropped_packets, requests_exact,
       wall_s, user_s, system_s, requests, connections, packets_down, packets_up,
       wire_bytes_down, wire_bytes_up, body_bytes_down, body_bytes_up, in_flight_s, max_concurrency,
       measure, expected, requests_lower_bound, origin, origin_url, link_mbit
FROM run JOIN batch USING (batch_id);

CREATE VIEW phases AS
SELECT run_id, phase, start_s,
       wall_s, user_s, system_s, requests, connections, packets_down, packets_up,
       wire_bytes_down, wire_bytes_up, body_bytes_down, body_bytes_up, in_flight_s, max_concurrency,
       finished
FROM run_phase;

CREATE VIEW requests AS
SELECT r.run_id, r.position + 1 AS seq, p.phase, connection, protocol, method, url,
       range_start, range_end, http_status, body_bytes, r.start_s, response_start_s, end_s,
       complete, exact,
       r.body_bytes_up, "range" AS range_header, content_range, content_type, location, retry_after,
       cache
FROM run_request r LEFT JOIN run_phase p ON p.run_id = r.run_id AND p.position = r.phase;

CREATE VIEW connections AS
SELECT run_id, connection, transport, peer, server_name, protocol, internal, connect_s, handshake_s,
       wire_bytes_down, wire_bytes_up, retransmits, opaque_reason,
       local, tls, start_s, end_s, packets_down, packets_up, frame_bytes_down, frame_bytes_up
FROM run_connection;

CREATE VIEW crashes AS
SELECT run_id, pid, command, signal, fault_address, phase, signature, backtrace,
       meaning, place, time_s
FROM run_crash;

CREATE VIEW stacks AS SELECT run_id, pid, kind, samples, backtrace FROM run_stack;
CREATE VIEW metrics AS SELECT run_id, name, value FROM run_metric;
CREATE VIEW info AS SELECT run_id, name, value FROM run_info;
CREATE VIEW findings AS SELECT run_id, rule, message, seconds_lost, bytes_wasted FROM run_finding;
