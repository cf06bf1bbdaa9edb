#!/usr/bin/env bats
# The report in Chromium, with the network off. Any console error or request fails a test.
# bats file_tags=unsanitized
load ../common
load ../nginx
load report

setup() {
	need_browser
	common_setup
}

teardown() {
	common_teardown
}

@test "the demo's report agrees with the terminal, zooms, sorts and opens a crash" {
	need_root
	track demo --repeat 2
	netbench show >terminal.txt
	netbench report -o report.html
	browse demo
}

@test "markup stays text, a signature stays secret, and fetched bytes are mapped" {
	need_root
	local markup='</script><img src=x onerror=alert(1)><!--@SCRIPT@' signature=c2VjcmV0U2lnbmF0dXJl
	mkdir www
	head -c 1000 /dev/zero | tee www/parts >www/whole
	start_nginx www
	cat >case.sh <<-'CASE'
		for range in 0-199 100-299 100-159 900-; do curl -s -r "$range" "$1/parts" >/dev/null; done
		curl -s "$2" >/dev/null
		curl -s --path-as-is "$1/$(echo "$3" | tr ' ' +)" >/dev/null
		echo "info note info $3" >"$NETBENCH_MARKS"
		echo "stdout $3 $2"
		echo "stderr $3 $2" >&2
		exit 1
	CASE
	run -1 track --name "$markup" --label "$markup" -- \
		sh case.sh "$NGINX_HTTP" "$NGINX_HTTP/whole?sv=2024-11-04&sp=r&sig=$signature" "$markup"
	grep -q "$signature" "$NGINX_LOG"
	netbench report -o report.html
	run -1 grep -l "$signature" report.html netbench.db*
	browse text "$markup"
}

@test "a sweep is charted by reader, across batches and across machines" {
	echo '{"cases": [{"name": "nap", "command": ["true"], "params": {"n": [1, 10], "reader": ["a", "b"]}}]}' >sweep.json
	for label in before elsewhere after; do invent_runs sweep.json --label "$label"; done
	sql "UPDATE batch SET machine = iif(batch_id = 2, 'there', 'here');
		UPDATE run SET wall_s = batch_id * (params ->> 'n') + (params ->> 'reader' = 'b') / 2.0;
		UPDATE run SET requests = 7, requests_exact = run_id = 11, requests_lower_bound = run_id = 10
			WHERE run_id IN (9, 10, 11);
		UPDATE run SET user_s = NULL, peak_rss_bytes = NULL, total_s = NULL, command = NULL,
			exit_code = NULL, started_at = NULL WHERE run_id = 12;
		UPDATE run SET user_s = 4e-7, system_s = 0 WHERE run_id = 11;
		INSERT INTO run_finding (run_id, position, rule, message, seconds_lost, bytes_wasted) VALUES (9, 0, 'serial', 'Slow.', 2, NULL), (10, 0, 'ignored-errors', 'Wrong.', NULL, NULL);
		DELETE FROM run_phase WHERE run_id = 12; DELETE FROM run_span WHERE run_id = 12"
	netbench report -o report.html
	browse trends
}

# What scenes/change.js expects.
report_a_change() {
	echo '{"cases": [{"name": "nap", "command": ["true"], "params": {"n": [1, 2, 3], "url": ["{scratch}/x"]}}]}' >sweep.json
	for label in before after; do invent_runs sweep.json --repeat 5 --label "$label"; done
	invent_requests 1 32 'range_start = 0' 'range_end = 999' "method = iif(i > 28, 'HEAD', 'GET')" \
		"url = iif(i < 26, url, 'http://localhost:14040/Chunk.' || (74 + i))" 'http_status = iif(i IN (27, 28), 404, 206)'
	sql "UPDATE run SET wall_s = iif(params ->> 'n' = 1, 0.03 * batch_id, 1) + (repeat - 3) / 1e6;
		UPDATE run SET measure = iif(batch_id = 1, 'read', 'other') WHERE params ->> 'n' = 1;
		INSERT INTO run_time_spent (run_id, position, activity, seconds) VALUES (1, 0, 'compute', 0.02);
		UPDATE run SET cpu_samples = 100, profile_samples = 100,
			stderr_tail = replace(hex(zeroblob(200)), '00', 'line' || char(10)) WHERE run_id = 1;
		INSERT INTO run_profile_row (run_id, position, kind, name, seconds, source) VALUES
			(1, 0, 'library', 'zlib', 0.015, NULL), (1, 1, 'library', 'Python', 0.005, NULL),
			(1, 2, 'line', 'read.py:7', 0.02, 'data = f[0]')"
	netbench report before after -o report.html
}

@test "two selectors lead with compare's verdict, and the page keeps the reader's place" {
	report_a_change
	browse change
}

@test "the page works in Firefox too" {
	FIREFOX=$(command -v firefox-esr || command -v firefox) || skip "needs Firefox"
	local version
	version=$("$FIREFOX" --version | grep -o '[0-9]\+' | head -n 1)
	((version >= 143)) || skip "Playwright needs Firefox 143 or later, and this is $version"
	report_a_change
	FIREFOX=$FIREFOX browse change
}

@test "files are drawn, mapped and listed, alone and beside requests" {
	invent_runs --repeat 2 -- true
	sql 'UPDATE run SET total_s = 0.05, wall_s = run_id * run_id / 100.0'
	invent_reads 1 5
	invent_reads 2 5
	invent_requests 2 3 'http_status = iif(i = 1, 404, 206)'
	netbench report 1 2 -o report.html
	browse files
}

@test "100,000 requests fit in 10 MB and come back as they were stored" {
	invent_runs --repeat 2 -- true
	invent_requests 1 100000 "url = 'https://localhost/données/' || (i * 7919 % 1000) || '/é' || i || '?v=1'" \
		'range_start = i * 7919 % 100003 * 100003' 'range_end = i * 7919 % 100003 * 100003 + i' \
		'http_status = iif(i % 7, 206, 503)' 'connection = i % 64 + 1'
	invent_requests 2 20000 'url = hex(randomblob(150))'
	netbench report 1 2 -o report.html
	assert_between "$(stat -c %s report.html)" 1 9999999
	browse large
}
