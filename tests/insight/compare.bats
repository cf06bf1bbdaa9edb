#!/usr/bin/env bats
# shellcheck disable=SC2016 # The inner shells expand their arguments.
load ../common
load insight

# timed LABEL CASE SECONDS...: a run for each, whose time is then set, so that no test is at the
# mercy of the machine.
timed() {
	local seconds repeat=0
	netbench time --label "$1" --name "$2" --repeat $(($# - 2)) -- true >/dev/null 2>&1
	for seconds in "${@:3}"; do
		echo "UPDATE run SET wall_s = $seconds
			WHERE repeat = $((++repeat)) AND batch_id = (SELECT max(batch_id) FROM batch);"
	done | sql
}

# Wrapped paragraphs, each on one line again.
unwrapped() {
	echo "${output//$'\n  '/ }"
}

@test "a slow-down past the threshold exits 1, and no other change does" {
	timed old read 1.00 1.01 1.02 0.99 0.98
	timed new read 1.20 1.21 1.22 1.19 1.18
	run -1 netbench compare old new
	assert_contains "${lines[0]}" 'B regressed: it is 20% slower.'
	[[ $output =~ read\ +1.00\ s\ +1.20\ s\ +1.20\ +1.17–1.23\ +0.008\ +5,\ 5\ +20%\ slower ]]
	run -0 netbench compare old new --threshold 25
	assert_contains "$output" 'within the threshold'
	run -0 netbench compare new old
	assert_contains "$output" '20% faster'
	run -0 netbench compare old old
	assert_contains "$output" 'no clear change'
}

@test "single runs are too few to tell, even of different cases" {
	timed old one 1
	timed new other 3
	run -0 netbench compare 1 2
	assert_contains "$output" 'too few runs to tell'
	assert_contains "$output" 'case one → other'
	run -0 netbench compare old:case=one new:case=other
}

@test "the headline is not all clear above a case that looks slower or does more" {
	timed old read 1
	timed new read 8
	timed busy read 1
	sql 'UPDATE run SET requests = iif(run_id = 1, 2, 20), requests_exact = 1'
	run -0 netbench compare old new
	assert_contains "$(unwrapped)" 'B looks 8× slower, but more runs are needed to be sure. It also made more requests'
	run -0 netbench compare old busy
	assert_contains "$(unwrapped)" 'B made more requests or moved more data. There are too few runs to tell whether'
}

@test "the headline counts each case once" {
	timed old slow 1
	timed old busy 1
	timed old same 1 1 1 1
	timed new slow 8
	timed new busy 1
	timed new same 1 1 1 1
	sql 'UPDATE run SET requests = iif(batch_id IN (4, 5), 20, 2), requests_exact = 1'
	run -0 netbench compare old new
	assert_contains "$(unwrapped)" 'Of 3 cases, 1 looks 8× slower (more runs are needed to be sure), 1 made more requests or moved more data and 1 did not regress.'
}

@test "a gate holds a count to its baseline with one run a side, and never passes unchecked" {
	timed old read 1
	timed new read 1
	sql 'UPDATE run SET requests = iif(run_id = 1, 20, 22), requests_exact = 1, file_reads = run_id - 1'
	run -0 netbench compare old new --gate requests=10
	run -1 netbench compare old new --gate requests=9%
	assert_contains "$(unwrapped)" "requests grew from 20 to 22, by more than the gate's 9%."
	run -0 netbench compare new old --gate requests=0
	run -1 netbench compare old new --gate file_reads=1000
	run -1 netbench compare old new --gate packets_up=10
	assert_contains "$(unwrapped)" "could not be checked, because B did not measure it"
	sql 'UPDATE run SET requests_exact = 0 WHERE run_id = 2'
	run -1 netbench compare old new --gate requests=50
	assert_contains "$(unwrapped)" "B has only an estimate"
	for gate in requests requests=x requests=-1 requests=1%x nothing=1; do
		run -2 netbench compare old new --gate $gate
	done
}

@test "a gate on memory needs enough runs" {
	timed old read 1 1 1 1 1
	timed new read 1 1 1 1 1
	sql 'UPDATE run SET peak_rss_bytes = 1e8 * batch_id + run_id'
	run -1 netbench compare old new --gate peak_rss_bytes=50
	run -0 netbench compare old new --gate peak_rss_bytes=150
	run -0 netbench compare 1 6 --gate peak_rss_bytes=50
	assert_contains "$(unwrapped)" "too few runs to be sure"
}

@test "selectors that match nothing or share no case list what there is" {
	timed old one 1
	timed new other 3
	run -2 netbench compare old new
	assert_contains "$output" 'have no case in common: the first has one; the second has other'
	run -2 netbench compare old newer
	assert_contains "$output" 'labels'
	run -2 netbench compare old
}

@test "runs without figures are paired, and nothing is made up" {
	timed old read NULL NULL
	timed new read 1 1
	sql 'UPDATE run SET peak_rss_bytes = NULL, user_s = NULL, total_s = NULL'
	run -0 netbench compare old new
	assert_contains "$output" 'no time to compare'
	refute_contains "$output" nan
}

@test "selectors that differ in a parameter pair by the others" {
	echo '{"params": {"reader": ["x", "y"], "n": [1, 2]}, "cases": [{"name": "a", "command": ["true"]},
		{"name": "b", "command": ["true"], "params": {"reader": ["x"], "n": [1]}}]}' >s.json
	netbench time s.json
	sql "UPDATE run SET wall_s = (params ->> 'n') * iif(params ->> 'reader' = 'x', 1, 3)"
	run -0 netbench compare b1:reader=x b1:reader=y
	[[ $output =~ a\ n=1\ +1.00\ s\ +3.00\ s.*a\ n=2\ +2.00\ s\ +6.00\ s ]]
	assert_contains "$output" 'What differs: reader x → y'
	assert_contains "$output" 'Only in A: b n=1'
}

@test "a new crash or checksum comes first and exits 1; an old or mended one does not" {
	local mark='netbench mark checksum "$0"; netbench mark info zarr "$1"'
	netbench time --name read -- sh -c "$mark" aa 2.10
	netbench time --name read -- sh -c "$mark" bb 2.11
	run -1 netbench time --name read -- sh -c 'kill -SEGV $$'
	run -1 netbench compare b1 b2
	assert_contains "${lines[1]}" "B's checksum is bb and A's aa"
	assert_contains "$output" 'zarr 2.10 → 2.11'
	run -1 netbench compare b1 b3
	assert_contains "${lines[1]}" 'B crashed in 1 of 1 runs, and A in 0 of 1'
	run -0 netbench compare b3 b3
	run -0 netbench compare b3 b1
	assert_contains "${lines[1]}" 'A crashed in 1 of 1 runs, and B in none'
}

@test "the same requests made one at a time are named first, though the origin's port is new" {
	write_suite '{"latency_ms": 100}' curl -s --parallel --parallel-immediate '{origin}/[1-16]'
	track s.json
	write_suite '{"latency_ms": 100}' curl -s '{origin}/[1-16]'
	track s.json
	run -0 netbench compare b1 b2
	assert_contains "${lines[1]}" 'get: the same 16 requests are now made one at a time'
	assert_contains "$output" 'only in B: [serial]'
	write_suite '{"latency_ms": 100}' curl -s '{origin}/[17-32]'
	track s.json
	run -0 netbench compare b1 b3
	assert_contains "${lines[1]}" 'get: requests are now made one at a time'
}

@test "more requests and a slower server are told apart" {
	measure '{"latency_ms": 100}' curl -s '{origin}/[1-2]'
	measure '{"latency_ms": 100}' curl -s '{origin}/[1-12]'
	measure '{"latency_ms": 600}' curl -s '{origin}/[1-2]'
	run -0 netbench compare b1 b2
	assert_contains "$(unwrapped)" 'B makes 12 requests where A made 2; also, B fetches 12.0 kB'
	run -0 netbench compare b1 b3
	assert_contains "${lines[1]}" 'a response takes'
	assert_contains "$output" "origin's latency_ms 100 → 600"
}

# sampled RUN_ID SAMPLES PYTHON_FRAME...: how many samples a busy machine takes is up to it.
sampled() {
	local IFS=$'\n'
	sql "INSERT INTO run_stack VALUES ($1, (SELECT count(*) FROM run_stack), 1, 'sample', $2,
		'poll (libc.so.6)${IFS}Python:$IFS${*:3}')"
}

@test "more bytes read from files, or more reads of the same bytes, explain a slow-down" {
	timed old read 1.00 1.01 1.02 0.99
	timed new read 2.00 2.01 2.02 1.99
	sql 'UPDATE run SET files_exact = 1, file_reads = batch_id * 1000, file_bytes_read = batch_id * 8000000'
	run -1 netbench compare old new
	assert_contains "$(unwrapped)" 'B reads 16.0 MB from files where A read 8.00 MB'
	sql 'UPDATE run SET file_bytes_read = 8000000'
	run -1 netbench compare old new
	assert_contains "$(unwrapped)" 'B makes 2,000 file reads where A made 1,000'
}

@test "a slightly lower rate is not blamed for the time that more bytes took" {
	timed old read 1
	timed new read 11
	sql "INSERT INTO run_request (run_id, position, phase, connection, method, url, http_status, body_bytes,
			start_s, response_start_s, end_s, complete, exact)
		SELECT run_id, 0, 0, 1, 'GET', 'http://localhost/a', 200, iif(run_id = 1, 1e6, 9e6), 0, 0, wall_s, 1, 1 FROM run;
		UPDATE run SET attribution = 'probe', requests = 1, requests_exact = 1, user_s = 0, system_s = 0,
			body_bytes_down = iif(run_id = 1, 1e6, 9e6)"
	run -0 netbench compare old new
	assert_contains "$(unwrapped)" 'B fetches 9.00 MB where A fetched 1.00 MB.'
	sql 'UPDATE run SET body_bytes_down = 1e6; UPDATE run_request SET body_bytes = 1e6'
	run -0 netbench compare old new
	assert_contains "$(unwrapped)" 'data arrives at 90.9 kB/s in B, and arrived at 1.00 MB/s in A'
}

@test "sampled stacks show where the two sides part, whatever their lines and folders" {
	timed old read 1
	timed new read 5
	sql 'UPDATE run SET total_s = wall_s'
	sampled 1 2 'together (/old/case.py:2)' 'read (/old/case.py:7)' 'main (/old/case.py:9)'
	sampled 2 42 'in_turn (/new/case.py:3)' 'read (/new/case.py:8)' 'main (/new/case.py:12)'
	run -0 netbench compare old new
	assert_contains "$output" 'too few stack samples'
	sampled 1 8 'load (/old/case.py:1)' 'main (/old/case.py:9)'
	sampled 2 8 'load (/new/case.py:1)' 'main (/new/case.py:11)'
	run -0 netbench compare old new
	assert_contains "$output" "The two runs' stacks differ inside read (case.py):"
	assert_contains "$output" 'A, 20% of samples: together (case.py)'
	assert_contains "$output" 'B, 84% of samples: in_turn (case.py)'
}

@test "Markdown is a table in which names stay text" {
	timed old '<b>|*x*' 1 1.01 1.02 1.03
	timed new '<b>|*x*' 2 2.01 2.02 2.03
	run -1 netbench compare old new --format markdown
	assert_contains "$output" $'\n\n| case | A | B | B/A | 95% interval | p | runs | change |\n|---|---:|'
	assert_contains "$output" '| \<b\>\|\*x\* | 1.0'
	assert_contains "$output" '| 4, 4 | **1.99× slower** |'
	refute_contains "$output" '<b>'
}

@test "a difference in what was measured is told before any ratio" {
	netbench time -- netbench mark phase read
	netbench time --measure read -- netbench mark phase read
	run -0 netbench compare b1 b2
	assert_contains "${output%%B/A*}" "A measured the whole run and B phase read"
}
