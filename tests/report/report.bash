# shellcheck shell=bash
# What the report's tests share. Needs common.bash.

need_browser() {
	CHROMIUM=${CHROMIUM:-$(command -v chromium || true)}
	export CHROMIUM
	[[ -n $CHROMIUM && -d $ROOT/tests/report/node_modules && -n $(command -v node) ]] ||
		skip "needs Chromium, Node.js and playwright-core; ./bootstrap check installs them"
}

# browse SCENE [ARGUMENT]...: runs scenes/SCENE.js in the current folder.
browse() {
	node "$ROOT/tests/report/scenes/$1.js" "${@:2}"
}

# invent_runs ARGUMENT...: as `netbench time`, without what a slow or cold machine adds to a run.
invent_runs() {
	netbench time "$@" >/dev/null
	local table new='run_id IN (SELECT run_id FROM run WHERE batch_id = (SELECT max(batch_id) FROM batch))'
	{
		for table in finding moment profile_row time_spent; do echo "DELETE FROM run_$table WHERE $new;"; done
		for table in run run_phase; do echo "UPDATE $table SET disk_bytes_read = 0 WHERE $new;"; done
		echo "UPDATE run SET reason = NULL WHERE $new;"
	} | sql
}

# invent_requests RUN_ID COUNT [COLUMN=SQL]...: gives a run that many requests, numbered i from 0.
# By default they are 1,000 bytes each of one object, one after the other, 10 ms apiece.
invent_requests() {
	local columns
	columns=$(IFS=, && echo "${*:3}")
	sql "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < $2)
		INSERT INTO run_request (run_id, position, phase, connection, protocol, method, url,
			range_start, range_end, http_status, body_bytes, start_s, response_start_s, end_s,
			complete, exact)
		SELECT $1, i, 0, 1, 'HTTP/1.1', 'GET', 'http://localhost/object', i * 1000, i * 1000 + 999,
			206, 1000, i / 100.0, i / 100.0 + 0.008, i / 100.0 + 0.00999, 1, 1 FROM n;
		UPDATE run SET requests = $2, requests_exact = 1 WHERE run_id = $1;"
	[[ -z $columns ]] ||
		sql "UPDATE run_request SET $columns FROM (SELECT position AS i FROM run_request WHERE run_id = $1)
			WHERE run_id = $1 AND position = i"
}

# invent_reads RUN_ID COUNT: gives a run that many reads of /data/run42.h5, 10 ms apart, beside a
# file of code. They take turns at the first and third 1,000 bytes.
invent_reads() {
	sql "INSERT INTO run_file (run_id, position, path, is_code, mapped, opens, failed_opens, reads,
			bytes_read, distinct_bytes_read, writes, bytes_written, io_s)
		VALUES ($1, 0, '/lib/os.py', 1, 0, 1, 0, 1, 9000000, 9000000, 0, 0, 0.1),
			($1, 1, '/data/run42.h5', 0, 0, 1, 0, $2, $2 * 1000, 2000, 0, 0, $2 * 0.002);
		WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < $2)
		INSERT INTO run_file_access (run_id, position, file, phase, pid, is_write, offset, bytes,
			start_s, end_s, site)
		SELECT $1, i, 1, 0, 7, 0, i % 2 * 2000, 1000, i / 100.0 + 0.003, i / 100.0 + 0.005, 'frames.py:12' FROM n;
		UPDATE run SET file_reads = $2, file_bytes_read = $2 * 1000, files_exact = 1 WHERE run_id = $1;"
}

# A JSON block of report.html, through a Python expression of `data`.
embedded() {
	"$PYTHON" -c 'import json, re, sys
block = re.search(f"id=\"{sys.argv[1]}\">(.*?)</script>", open("report.html").read())
print(eval(sys.argv[2], {"data": json.loads(block[1])}))' "$@"
}
