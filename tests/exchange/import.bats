#!/usr/bin/env bats
load ../common
load exchange

setup() { common_setup; }
teardown() { common_teardown; }

# refused FILE MESSAGE: beside a good file, so that there is something to take back.
refused() {
	local before
	before=$(dump_views netbench.db)
	run -2 netbench import "$SAMPLES/asv-2.json" "$1"
	assert_contains "$output" "$1"
	assert_contains "$output" "$2"
	assert_equal "${#lines[@]}" 1
	assert_equal "$(dump_views netbench.db)" "$before"
}

@test "a database comes in whole, once, and is left as it was" {
	save_sweep
	run -1 netbench time suite.json --db other.db
	# shellcheck disable=SC2016 # The case's shell expands it.
	run -1 netbench time --db other.db -- sh -c 'netbench mark metric n 2; kill -SEGV $$'
	netbench analyze "$CAPTURES/http2.pcapng" --db other.db
	cp other.db original.db
	netbench import other.db other.db
	netbench import netbench.db --db third.db
	run -0 netbench import other.db third.db netbench.db
	assert_contains "$output" 'Nothing new'
	netbench import netbench.db
	assert_equal "$(dump_views netbench.db)" "$(dump_views other.db)"
	cmp other.db original.db
}

@test "a batch imported while it ran gains its later runs, and an old copy undoes nothing" {
	cat >slow.json <<-'JSON'
		{"cases": [{"name": "wait", "params": {"n": [1, 2, 3]}, "command":
		  ["sh", "-c", "touch at{n}; while [ {n} = 2 ] && [ ! -e go ]; do sleep 0.05; done"]}]}
	JSON
	netbench time --name first -- true
	background netbench time slow.json --db live.db
	wait_until test -e at2
	netbench import live.db
	netbench import live.db --db old.db
	assert_equal "$(sql 'SELECT group_concat(status) FROM results WHERE batch_id = 2')" ok,interrupted
	assert_equal "$(NETBENCH_DB=live.db sql 'SELECT group_concat(status) FROM results')" ok,running
	touch go
	wait $!
	netbench import live.db old.db
	assert_equal "$(sql 'SELECT group_concat(status) FROM results WHERE batch_id = 2')" ok,ok,ok
	assert_equal "$(sql 'SELECT finished_at FROM batches WHERE batch_id = 2')" \
		"$(sqlite3 live.db 'SELECT finished_at FROM batches')"
}

@test "a killed batch's log is read but not folded in, and its resumed run replaces the lost one" {
	cat >stuck.json <<-'JSON'
		{"cases": [{"name": "wait", "command": ["sh", "-c", "[ -e again ] || {{ touch again; sleep 60; }}"]}]}
	JSON
	background netbench time stuck.json --db dead.db
	wait_until test -e again
	kill -KILL $!
	wait $! || true
	before=$(cksum dead.db*)
	netbench import dead.db
	assert_equal "$(cksum dead.db*)" "$before"
	assert_equal "$(sql 'SELECT status FROM results')" interrupted
	cp netbench.db old.db
	netbench time --resume --db dead.db
	netbench import dead.db old.db
	assert_equal "$(sql 'SELECT run_id, status FROM results')" '1|ok'
}

@test "asv version 1" {
	netbench import "$SAMPLES/asv-1.json"
	assert_equal "$(sql 'SELECT case_name, params, status, wall_s, peak_rss_bytes, requests FROM results')" \
		'io.time_open|{}|ok|0.5|NULL|NULL
io.time_broken|{}|failed|NULL|NULL|NULL
io.time_absent|{}|skipped|NULL|NULL|NULL
io.peakmem_read|{}|ok|NULL|4096|NULL
io.track_ratio|{}|ok|NULL|NULL|NULL
io.time_read|{"param1":1}|ok|0.25|NULL|NULL
io.time_read|{"param1":8}|failed|NULL|NULL|NULL'
	assert_equal "$(sql -newline ' ' 'SELECT * FROM metrics')" \
		'5|value|-1.5 6|stats_ci_99_a|0.125 6|stats_ci_99_b|0.375 6|stats_q_25|0.2 '
	assert_equal "$(sql 'SELECT kind, started_at, machine, cores, memory_bytes, git_commit FROM batches')" \
		'asv|2023-11-14T22:14:20.500Z|laptop|8|16000000000|abc123'
}

@test "asv version 2, from its own folder, which names the parameters" {
	mkdir -p results/server
	cp "$SAMPLES/asv-2.json" results/server
	echo '{"machine": "server", "version": 1}' >results/server/machine.json
	echo '{"io.Read.time_slice": {"type": "time", "param_names": ["threads", "codec"]}, "version": 2}' \
		>results/benchmarks.json
	netbench import results/*.json results/server/*.json
	assert_equal "$(sql 'SELECT params, status, wall_s FROM results')" \
		'{"codec":"zstd","threads":1}|ok|0.1
{"codec":null,"threads":1}|skipped|NULL
{"codec":"zstd","threads":8}|failed|NULL
{"codec":null,"threads":8}|ok|0.4
{"param1":[2,3]}|failed|NULL
{"param1":"<class '"'int'"'>"}|failed|NULL
{}|ok|NULL'
	assert_equal "$(sql "SELECT value FROM info WHERE name = 'samples' AND run_id = 1")" '[0.09,0.11]'
	assert_equal "$(sql 'SELECT cores, memory_bytes FROM batches')" '12|NULL'
}

@test "every result file of the corpus imports with its values" {
	need_corpus
	for file in "$CORPUS"/results/*; do
		netbench import "$file"
		"$PYTHON" -I "$BATS_TEST_DIRNAME/check_exports.py" asv "$file"
	done
}

@test "nwb_benchmarks: a download that it missed is unknown, not 0" {
	netbench import "$SAMPLES/nwb.json"
	assert_equal "$(sql 'SELECT params, repeat, wall_s, packets_down, wire_bytes_down, requests FROM results')" \
		'{"name":"it'"'"'s café","slice_range":["slice(0, 30, None)","slice(0, 4, None)"]}|1|0.5|NULL|NULL|NULL
{"name":"it'"'"'s café","slice_range":["slice(0, 30, None)","slice(0, 4, None)"]}|2|0.7|NULL|NULL|NULL
{"https_url":"https://example.org/a","param2":"series"}|1|1.25|NULL|NULL|NULL
{"cache":true,"name":"A"}|1|0.75|20|8000|NULL
{"name":"missed"}|1|0.25|NULL|NULL|NULL'
	assert_equal "$(sql 'SELECT count(*) FROM metrics WHERE run_id = 4')" 9
}

@test "a driver's result stands beside a local run in show, compare and report" {
	netbench import --label mac "$SAMPLES/driver.json"
	assert_equal "$(sql 'SELECT params, machine, started_at, measured, wall_s, user_s, system_s, total_s,
		peak_rss_bytes, checksum FROM results')" \
		'{"concurrency":8,"reader":"zarr"}|mac|2025-01-02T03:04:05.000Z|1|2.0|0.75|NULL|3.5|NULL|6972a656'
	netbench time --label linux --name slice --param reader=zarr --param concurrency=8 --measure read \
		-- sh -c 'netbench mark phase read; netbench mark checksum 6972a656'
	assert_contains "$(netbench show mac)" '2.00 s'
	assert_contains "$(netbench show 1)" '3.0.1'
	assert_contains "$(netbench compare mac linux)" '2.00 s'
	netbench import --label mac "$SAMPLES"/{asv-1,asv-2,nwb}.json
	netbench report mac linux -o page.html
	grep -q 'Darwin 23' page.html

	jq '.status = "failed" | .reason = "no route" | .phases[1].finished = false
		| .started_at = "2025-01-02 04:04:05.25+01:00"' "$SAMPLES/driver.json" >failed.json
	netbench import --label failed failed.json
	assert_equal "$(sql "SELECT status, reason, measured, started_at FROM results WHERE label = 'failed'")" \
		'failed|no route|0|2025-01-02T03:04:05.250Z'
}

@test "a JSON file is known again under another name, layout and encoding" {
	netbench import "$SAMPLES/driver.json"
	jq . "$SAMPLES/driver.json" | sed 's/$/\r/' | iconv -t UTF-16 >windows.txt
	netbench import windows.txt <(cat "$SAMPLES/driver.json")
	assert_equal "$(sql 'SELECT count(*) FROM results')" 1
}

@test "secrets in foreign files are not stored" {
	url='https://a.example/b?sig=TopSecretValue'
	jq --arg url "$url" '.params = {url: $url, token: "TopSecretValue"} | .command = $url | .reason = $url
		| .info = {url: $url, password: "TopSecretValue"}' "$SAMPLES/driver.json" >driver.json
	sed "s|'name': 'A'|'url': '$url'|; s|'name': 'missed'|'token': 'TopSecretValue'|" \
		"$SAMPLES/nwb.json" >nwb.json
	sed "s|'zstd'|'$url'|" "$SAMPLES/asv-2.json" >asv.json
	netbench import driver.json nwb.json asv.json
	assert_equal "$(sql "SELECT count(*) FROM results WHERE params LIKE '%REDACTED%' AND json_valid(params)")" 5
	run -1 grep -a TopSecretValue netbench.db
}

@test "a bad JSON file is named with its cause, and nothing is imported" {
	run -2 netbench import absent.json
	[[ ! -e netbench.db ]]
	netbench import "$SAMPLES/asv-1.json"
	head -c 200 "$SAMPLES/nwb.json" >bad.json
	refused bad.json 'bad.json:'
	echo '{"cases": []}' >bad.json
	refused bad.json 'is not a netbench database, nor'
	: >bad.json
	refused bad.json 'is empty'
	sed 's/"version": 2/"version": 3/' "$SAMPLES/asv-2.json" >bad.json
	refused bad.json 'format 3'
	sed 's/0.1, NaN, /0.1, /' "$SAMPLES/asv-2.json" >bad.json
	refused bad.json ':5: io.Read.time_slice has 3'
	sed 's/0.5, 0.7/0.5, "slow"/' "$SAMPLES/nwb.json" >bad.json
	refused bad.json 'a number, not "slow"'
	jq '.netbench_driver = 2' "$SAMPLES/driver.json" >bad.json
	refused bad.json 'upgrade netbench'
	jq '.total_s = -1' "$SAMPLES/driver.json" >bad.json
	refused bad.json 'total_s should be from 0'
	jq '.started_at = "May"' "$SAMPLES/driver.json" >bad.json
	refused bad.json 'should be a date'
	jq 'del(.case)' "$SAMPLES/driver.json" >bad.json
	refused bad.json '"case" is missing'
	gzip -c "$SAMPLES/nwb.json" >bad.gz
	refused bad.gz 'gunzip it'
	refused "$CAPTURES/http1.pcapng" 'netbench analyze'
	refused "$SAMPLES" 'is a folder'
}

@test "a newer, foreign or damaged database is refused untouched" {
	netbench import "$SAMPLES/asv-1.json"
	netbench analyze "$CAPTURES/http1.pcapng" --db good.db
	cp good.db newer.db
	sqlite3 newer.db 'PRAGMA user_version = 99'
	sqlite3 foreign.db 'CREATE TABLE t (x)'
	head -c 20000 good.db >cut.db
	cp good.db odd.db
	sqlite3 odd.db "UPDATE run SET params = '[1'"
	before=$(cksum {newer,foreign,cut}.db*)
	mkdir tmp
	TMPDIR=$PWD/tmp refused newer.db 'from a newer netbench'
	refused foreign.db 'is not a netbench database'
	refute_contains "$output" --db
	refused cut.db damaged
	refused odd.db damaged
	assert_equal "$(cksum {newer,foreign,cut}.db*)" "$before"
	rmdir tmp
}

# bats test_tags=unsanitized
@test "a small file that stands for too many runs is refused" {
	jq -n '{version: 2, commit_hash: "a", result_columns: ["result", "params"],
		results: {time_x: [null, [range(30) | ["1", "2"]]]}}' >huge.json
	run -2 netbench import huge.json
	assert_contains "$output" 'more than 100,000 runs'
}

@test "what a real driver writes is imported" {
	PYTHONPATH=$ROOT/cases/python run "$PYTHON" -m netbench_readers h5py absent.h5 --json real.json
	netbench import real.json
	assert_equal "$(sql 'SELECT case_name, status, reason, machine, measured FROM results')" \
		"$(jq -r '[.case, .status, .reason, .machine.name, 0] | join("|")' real.json)"
	assert_equal "$(sql 'SELECT phase FROM phases')" "$(jq -r '.phases[].phase' real.json)"
}

@test "an asv result with an implausible date comes in without it, with a warning" {
	for date in 1700000060 -1 1e30 '"May"'; do
		rm -f netbench.db
		sed "s/1700000060000/$date/" "$SAMPLES/asv-2.json" >odd.json
		run -0 netbench import odd.json
		assert_contains "$output" 'odd.json:6: this is not a plausible date'
		assert_equal "$(sql "SELECT count(*), count(started_at), max(wall_s) FROM results
			WHERE case_name = 'io.Read.time_slice'")" '4|0|0.4'
	done
}
