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

# A JSON block of report.html, through a Python expression of `data`.
embedded() {
	"$PYTHON" -c 'import json, re, sys
block = re.search(f"id=\"{sys.argv[1]}\">(.*?)</script>", open("report.html").read())
print(eval(sys.argv[2], {"data": json.loads(block[1])}))' "$@"
}
