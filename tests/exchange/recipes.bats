#!/usr/bin/env bats
# Runs the scripts and queries as the manual prints them. bench/slurm does so under a real Slurm.
load ../common
load exchange

setup() { common_setup; }
teardown() { common_teardown; }

# answer N COLUMNS: those columns of the manual's Nth query.
answer() {
	netbench query --format json "$(doc_block database.md sql "$1")" |
		jq -r "map([$2] | map(tostring) | join(\" \")) | join(\", \")"
}

@test "GNU parallel's shards merge into the runs of one batch" {
	save_recipes
	save_sweep
	run -1 netbench time suite.json --db whole.db
	PARALLEL_HOME=$PWD/.parallel sh parallel.sh suite.json
	assert_equal "$(sql 'SELECT count(*), count(DISTINCT batch_id) FROM results')" '11|3'
	assert_equal "$(run_set netbench.db)" "$(run_set whole.db)"
}

@test "the job array's script makes each run once, however often it is submitted" {
	save_recipes
	save_sweep
	run -1 netbench time suite.json --db whole.db
	for task in 1 2 3 2; do
		SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=3 run sh array.sh suite.json
		netbench import shard-*.db
	done
	assert_equal "$(run_set netbench.db)" "$(run_set whole.db)"
}

@test "the scaling recipe adds up only the reads that overlapped" {
	save_recipes
	for second in 10 10.5 20; do # Each reads 4 GB in 2 s.
		jq ".started_at = \"2025-01-02T03:04:${second}Z\"" "$SAMPLES/driver.json" >"node-$second.json"
	done
	netbench import --label scale node-*.json
	assert_equal "$(sql "$(cat overlap.sql)")" $'1|1|2.0|2.0\n2|2|4.0|2.0'
}

@test "the manual's ten queries give the right answers" {
	need_root
	mkdir site
	head -c 1000 /dev/zero >site/blob
	cat >suite.json <<-'JSON'
		{"origin": {"root": "site", "latency_ms": 5}, "cases": [
		  {"name": "crash", "command": ["sh", "-c", "kill -SEGV $$"]},
		  {"name": "known", "command": ["false"], "expect": "failed"},
		  {"name": "get", "params": {"concurrency": [2]}, "command": ["sh", "-c",
		   "{netbench} mark phase read; curl -s -r 0-99 $0 $0 $0; {netbench} mark metric useful_bytes 100",
		   "{origin}/blob"]}]}
	JSON
	run -1 track suite.json
	assert_equal "$(grep -c '^```sql$' "$ROOT/docs/database.md")" 10
	assert_equal "$(answer 1 '.case_name, .runs, .best_s > 0.015')" 'get 1 true'
	assert_equal "$(answer 2 '.case_name, .concurrency')" 'get 2'
	assert_equal "$(answer 3 '.case_name, .batch_id, .requests')" 'get 1 3'
	assert_equal "$(answer 4 '.case_name, .status')" 'crash crashed'
	assert_equal "$(answer 5 '.signal, .runs, .after_measuring')" 'SIGSEGV 1 0'
	assert_equal "$(answer 6 '.phase, .requests')" 'start 0, read 3'
	assert_equal "$(answer 7 '.amplification')" 3
	assert_equal "$(answer 8 '.range_end, .times, .bytes_wasted')" '99 3 200'
	assert_equal "$(answer 9 '.requests, .median_s > 0.004, .p99_s >= .median_s')" '3 true true'
	assert_equal "$(answer 10 '.connections, .requests')" '1 3'
}

@test "the manual's pandas example reads the file" {
	python=${NETBENCH_CONDA_PYTHON:-$PYTHON}
	"$python" -c 'import pandas' 2>/dev/null || skip "set NETBENCH_CONDA_PYTHON to a Python with pandas"
	netbench import "$SAMPLES/driver.json"
	assert_contains "$(doc_block sharing.md python 1 | "$python" - | tr -s ' ')" 'slice 8 2.0'
}
