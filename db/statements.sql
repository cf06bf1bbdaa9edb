-- Each statement is found by its name. A parameter is bound to the record's field of that name
-- (record/fields.c), and a column is loaded into it.

-- name: prepare_connection
PRAGMA foreign_keys = ON;
PRAGMA journal_size_limit = 16777216;

-- name: shrink_cache
-- A writer appends, so a bigger cache would only fill with runs that it has done with.
PRAGMA cache_size = -256;

-- name: format_version
PRAGMA user_version;

-- name: journal_mode
PRAGMA journal_mode;

-- name: use_wal
PRAGMA journal_mode = WAL;

-- name: sync_for_wal
PRAGMA synchronous = NORMAL;

-- name: use_journal
PRAGMA journal_mode = DELETE;

-- name: copy_into
VACUUM INTO ?;

-- name: begin
BEGIN IMMEDIATE;

-- name: commit
COMMIT;

-- name: roll_back
ROLLBACK;

-- name: insert_batch
INSERT INTO batch VALUES (:batch_id, :uid, :kind, :label, :started_at, :finished_at, :machine, :cpu,
    :cores, :memory_bytes, :kernel, :file_system, :load, :netbench_version, :git_commit, :folder,
    :planned_runs, :plan);

-- name: insert_run
INSERT INTO run VALUES (:run_id, :batch_id, :suite, :case_name, :params, :repeat, :command,
    :started_at, :measure, :expected, :origin, :origin_url, :link_mbit, :status, :reason, :measured,
    :exit_code, :signal, :total_s, :peak_rss_bytes, :checksum, :attribution, :dropped_packets,
    :requests_exact, :requests_lower_bound, :wall_s, :user_s, :system_s, :requests, :connections,
    :packets_down, :packets_up, :wire_bytes_down, :wire_bytes_up, :body_bytes_down, :body_bytes_up,
    :in_flight_s, :max_concurrency, :stdout_tail, :stderr_tail);

-- name: insert_phase
INSERT INTO run_phase VALUES (:run_id, :position, :phase, :start_s, :finished, :wall_s, :user_s,
    :system_s, :requests, :connections, :packets_down, :packets_up, :wire_bytes_down,
    :wire_bytes_up, :body_bytes_down, :body_bytes_up, :in_flight_s, :max_concurrency);

-- name: insert_span
INSERT INTO run_span VALUES (:run_id, :position, :phase, :start_s);

-- name: insert_request
INSERT INTO run_request VALUES (:run_id, :position, :phase, :connection, :protocol, :method, :url,
    :range_start, :range_end, :http_status, :body_bytes, :body_bytes_up, :start_s,
    :response_start_s, :end_s, :complete, :exact, :range, :content_range, :content_type, :location,
    :retry_after, :cache);

-- name: insert_connection
INSERT INTO run_connection VALUES (:run_id, :position, :connection, :transport, :local, :peer,
    :server_name, :protocol, :tls, :internal, :opaque_reason, :start_s, :end_s, :connect_s,
    :handshake_s, :packets_down, :packets_up, :wire_bytes_down, :wire_bytes_up, :frame_bytes_down,
    :frame_bytes_up, :retransmits);

-- name: insert_crash
INSERT INTO run_crash VALUES (:run_id, :position, :pid, :command, :signal, :meaning, :fault_address,
    :phase, :time_s, :place, :signature, :backtrace);

-- name: insert_stack
INSERT INTO run_stack VALUES (:run_id, :position, :pid, :kind, :samples, :backtrace);

-- name: insert_metric
INSERT INTO run_metric VALUES (:run_id, :position, :name, :value);

-- name: insert_info
INSERT INTO run_info VALUES (:run_id, :position, :name, :value);

-- name: insert_finding
INSERT INTO run_finding VALUES (:run_id, :position, :rule, :message, :seconds_lost, :bytes_wasted);

-- name: delete_run
DELETE FROM run WHERE run_id = ?;

-- name: next_finding_position
SELECT coalesce(max(position) + 1, 0) FROM run_finding WHERE run_id = ?;

-- name: append_info
INSERT INTO run_info
SELECT ?1, coalesce(max(position) + 1, 0), ?2, ?3 FROM run_info WHERE run_id = ?1;

-- name: delete_info_of_batch
DELETE FROM run_info
WHERE run_id IN (SELECT run_id FROM run WHERE batch_id = ?1) AND instr(name, ?2) = 1;

-- name: finish_batch
UPDATE batch SET finished_at = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE batch_id = ?;

-- name: running_batches
SELECT DISTINCT batch_id FROM run WHERE status = 'running';

-- name: interrupt_batch
UPDATE run SET status = 'interrupted', reason = 'netbench was ended before this run was stored'
WHERE status = 'running' AND batch_id = ?;

-- name: select_batch
SELECT * FROM batch WHERE batch_id = ?;

-- name: select_run
SELECT run.*, label, machine, cores FROM run JOIN batch USING (batch_id) WHERE run_id = ?;

-- name: select_phase
SELECT * FROM run_phase WHERE run_id = ? ORDER BY position;

-- name: select_span
SELECT * FROM run_span WHERE run_id = ? ORDER BY position;

-- name: select_request
SELECT * FROM run_request WHERE run_id = ? ORDER BY position;

-- name: select_connection
SELECT * FROM run_connection WHERE run_id = ? ORDER BY position;

-- name: select_crash
SELECT * FROM run_crash WHERE run_id = ? ORDER BY position;

-- name: select_stack
SELECT * FROM run_stack WHERE run_id = ? ORDER BY position;

-- name: select_metric
SELECT * FROM run_metric WHERE run_id = ? ORDER BY position;

-- name: select_info
SELECT * FROM run_info WHERE run_id = ? ORDER BY position;

-- name: select_finding
SELECT * FROM run_finding WHERE run_id = ? ORDER BY position;

-- name: all_batches
SELECT batch_id FROM batch ORDER BY batch_id;

-- name: batch_with_uid
SELECT batch_id FROM batch WHERE uid = ?;

-- name: last_batch
SELECT batch_id FROM batch ORDER BY batch_id DESC LIMIT 1;

-- name: labels
SELECT label FROM batch WHERE label IS NOT NULL GROUP BY label ORDER BY max(batch_id) DESC;

-- name: choose_runs
SELECT run_id, batch_id, case_name, params FROM run JOIN batch USING (batch_id)
WHERE (:run_id IS NULL OR run_id = :run_id) AND (:label IS NULL OR label = :label)
ORDER BY run_id;

-- name: choose_runs_of_batch
SELECT run_id, batch_id, case_name, params FROM run WHERE batch_id = :batch_id ORDER BY run_id;

-- name: count_statuses
SELECT status, count(*) FROM run WHERE batch_id = ? GROUP BY status;

-- name: batch_subjects
SELECT coalesce(suite, case_name) FROM run WHERE batch_id = ? GROUP BY 1 ORDER BY min(run_id);

-- name: views
SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY rowid;

-- name: view_of_runs
SELECT * FROM "%w" WHERE run_id IN (SELECT value FROM json_each(?));

-- name: view_of_batches
SELECT * FROM "%w" WHERE batch_id IN
    (SELECT batch_id FROM run WHERE run_id IN (SELECT value FROM json_each(?)));

-- name: finish_batch_at
UPDATE batch SET finished_at = ?2 WHERE batch_id = ?1 AND finished_at IS NULL;
