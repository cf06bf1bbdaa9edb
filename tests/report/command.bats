#!/usr/bin/env bats
# What `netbench report` puts in the page, and how it refuses; and the terminal's waterfall.
load ../common
load report

setup() {
	common_setup
}

waterfall() {
	netbench show "$1" | sed -n '/^Waterfall/,/^$/p'
}

@test "a page needs a file that is not the database, and a selector that matches" {
	run -2 netbench report -o report.html
	invent_runs -- true
	run -2 netbench report
	assert_contains "$output" "-o report.html"
	ln -s netbench.db link.html
	run -2 netbench report -o link.html
	assert_contains "$output" "is the results database"
	assert_equal "$(sql 'SELECT count(*) FROM results')" 1
	run -2 netbench report -o missing/report.html
	assert_contains "$output" "missing/report.html: No such file"
	run -3 netbench report -o /dev/full
	echo kept >report.html
	run -2 netbench report b9 -o report.html
	assert_equal "$(<report.html)" kept
}

@test "a page goes to standard output as it does to a file" {
	invent_runs -- true
	run -0 netbench report -o report.html
	assert_contains "$output" "Wrote report.html: 1 run,"
	netbench report -o - | cmp - report.html
}

@test "the last batch has earlier batches of its own cases as history" {
	for name in a b a; do invent_runs --name "$name" -- true; done
	netbench report -o report.html
	assert_equal "$(embedded outline '[run["run_id"] for run in data["runs"]]')" "[3]"
	local batches='[(batch["batch_id"], "earlier" in batch) for batch in data["batches"]]'
	assert_equal "$(embedded outline "$batches")" "[(3, False), (1, True)]"
	netbench report b3 -o report.html
	assert_equal "$(embedded outline "$batches")" "[(3, False)]"
}

@test "selectors that hold the same case are kept apart, and a run is taken once" {
	invent_runs --name a --label before --repeat 2 -- true
	invent_runs --name a --label after -- true
	invent_runs --name b -- true
	local groups='[(group["label"], group["run_ids"]) for group in data["groups"]]'
	netbench report before after b1 -o report.html
	assert_equal "$(embedded outline "$groups")" "[('a selector=before', [1, 2]), ('a selector=after', [3])]"
	netbench report b1 b3 -o report.html
	assert_equal "$(embedded outline "$groups")" "[('a', [1, 2]), ('b', [4])]"
	assert_contains "$(embedded outline 'data["not_compared"]')" 'write b1:case=a b3:case=b to compare'
}

@test "past 500 runs, those that went wrong and the typical one keep their details" {
	invent_runs --name a -- true
	sql "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 1102)
		INSERT INTO run (run_id, batch_id, case_name, params, repeat, status, measured, wall_s)
		SELECT i, 1, 'a', '{}', i, iif(i = 1102, 'failed', 'ok'), 1, i FROM n"
	run -0 netbench report -o report.html
	assert_contains "$output" "the details of 602 of 1102 runs were left out"
	assert_equal "$(grep -c '^<script.*id="details-[0-9]' report.html)" 500
	assert_equal "$(grep -o -m 2 'id="details-[0-9]*' report.html | tr -dc '0-9\n' | xargs)" "1102 551"
	assert_equal "$(embedded outline 'len(data["runs"])')" 1102
}

@test "a run too large for any page keeps its first requests" {
	invent_runs -- true
	invent_requests 1 5000 'url = hex(randomblob(1000))'
	netbench report -o report.html
	assert_between "$(stat -c %s report.html)" 7000000 8300000
	assert_between "$(embedded details-1 'data["count"]')" 3500 4000
	assert_equal "$(embedded details-1 'data["all_accesses"]')" 5000
}

@test "the terminal's waterfall is a staircase for serial requests, and marks a failure" {
	invent_runs -- true
	invent_requests 1 3 'http_status = iif(i = 1, 503, 206)' 'exact = i < 2'
	assert_equal "$(waterfall 1)" "$(cat "$BATS_TEST_DIRNAME/serial.out")"
}

@test "the terminal's waterfall of many concurrent requests is a block of 8 rows" {
	invent_runs -- sh -c 'netbench mark phase read'
	sql "UPDATE run_span SET start_s = 0.5 WHERE position = 1"
	invent_requests 1 20000 'start_s = 0' 'response_start_s = 0.75' 'end_s = 1'
	assert_equal "$(waterfall 1)" "$(cat "$BATS_TEST_DIRNAME/concurrent.out")"
}

@test "a 404 and a response that the client closed are not drawn as failures, and a 400 is" {
	invent_runs -- true
	invent_requests 1 3 'http_status = iif(i = 0, 404, 206)' 'complete = i < 2' "ended_by = 'client'"
	assert_equal "$(waterfall 1 | grep -c ×)" 1 # The legend.
	assert_contains "$(netbench show 1)" abandoned
	sql 'UPDATE run_request SET http_status = 400 WHERE position = 0'
	assert_equal "$(waterfall 1 | grep -c ×)" 2
}

@test "show draws and lists a run's files, alone and below its requests" {
	invent_runs -- true
	invent_reads 1 6
	run -0 netbench show 1
	assert_equal "$(waterfall 1 | grep -c '^ *[1-6] .*█.* 1.00 kB$')" 6
	assert_equal "$(grep -m1 run42 <<<"$output" | xargs)" '/data/run42.h5 1 6 6.00 kB 2.00 kB 12.0 ms'
	assert_equal "$(grep '^  6 .*run42' <<<"$output" | xargs)" '6 53.0 ms read /data/run42.h5 2,000 1.00 kB 2.00 ms'
	[[ $output != *os.py* ]]
	sql 'UPDATE run_file SET reads = 9000'
	assert_contains "$(netbench show 1)" 'only the first 6 of 9,000 are stored'
	invent_requests 1 2
	assert_equal "$(waterfall 1 | grep -o '^ *[a-z]* *[0-9][0-9-]*  ' | xargs)" \
		'1 2 file 1 file 2 file 3 file 4 file 5-6'
}

@test "a trace has a track and a counter for file accesses" {
	invent_runs -- true
	invent_reads 1 3
	invent_requests 1 2
	netbench export --format trace -o trace.json
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "read run42.h5") | [.ts, .dur, .args.offset]]' trace.json)" \
		'[[3000,2000,0],[13000,2000,2000],[23000,2000,0]]'
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "file accesses") | .args[]]' trace.json)" '[1,0,1,0,1,0]'
}

@test "the page spells numbers as the terminal does" {
	command -v node >/dev/null || skip "needs Node.js"
	node "$BATS_TEST_DIRNAME/formats.js" "$BUILD/tests/report/print_formats"
}

@test "an .svg is a chart of any figure, in which text stays text" {
	for label in before '<after> & co'; do
		invent_runs --label "$label" --name 'a]]><b' --repeat 3 --param n=1 --param n=2 -- true
	done
	sql 'UPDATE run SET requests = 100 * batch_id, requests_exact = 1'
	netbench report before '<after> & co' -o chart.SVG --figure requests
	run -0 "$PYTHON" -c 'import xml.etree.ElementTree as tree
svg = tree.parse("chart.SVG")
print(*(text.text for text in svg.findall("{*}text")), sep="|")
print(*(round(float(box.get("width"))) for box in svg.findall("{*}rect")[3:]), len(svg.findall("{*}circle")))'
	assert_equal "${lines[0]}" 'before|<after> & co|100|200|a]]><b n=1|100|200|a]]><b n=2|0|50|100|150|200|requests'
	assert_equal "${lines[1]}" '130 260 130 260 12'
	run -2 netbench report -o chart.svg --figure file_reads
	run -2 netbench report -o chart.pdf
	assert_contains "$output" "report cannot write a .pdf file"
	assert_equal "$(echo chart*)" chart.SVG
}
