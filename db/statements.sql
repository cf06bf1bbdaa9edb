-- Each statement is found by its name. Those that store and load whole records are not here:
-- layout.c makes them from the records' lists of fields.

-- name: prepare_connection
PRAGMA foreign_keys = ON;
PRAGMA journal_size_limit = 16777216;

-- name: ignore_foreign_keys
PRAGMA foreign_keys = OFF;

-- name: enforce_foreign_keys
PRAGMA foreign_keys = ON;

-- name: count_orphan_rows
SELECT count(*) FROM pragma_foreign_key_check;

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
SELECT run.*, label, machine, cores, batch.kind AS batch_kind
FROM run JOIN batch USING (batch_id) WHERE run_id = ?;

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

-- name: count_requests
SELECT max(position) + 1 FROM run_request WHERE run_id = ?;

-- name: count_statuses
SELECT status, count(*) FROM run WHERE batch_id = ? GROUP BY status;

-- name: batch_subjects
SELECT coalesce(suite, case_name) FROM run WHERE batch_id = ? GROUP BY 1 ORDER BY min(run_id);

-- name: views
SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY name != 'results', name;

-- name: view_of_runs
SELECT * FROM "%w" WHERE run_id IN (SELECT value FROM json_each(?));

-- name: view_of_batches
SELECT * FROM "%w" WHERE batch_id IN
    (SELECT batch_id FROM run WHERE run_id IN (SELECT value FROM json_each(?)));

-- name: finish_batch_at
UPDATE batch SET finished_at = ?2 WHERE batch_id = ?1 AND finished_at IS NULL;
