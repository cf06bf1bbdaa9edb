#!/usr/bin/env bats
# Tables, statistics, budgets, shards and resuming.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
setup() { common_setup; }
teardown() { common_teardown; }

# 3 × 4 × 3 runs: a/1 crashes, b/2 skips and c/4 is wrong. With a file "hang", b/8 hangs in repeat 2.
write_matrix() {
	cat >case.sh <<-'EOF'
		echo "$1$2" >>log
		case $1$2 in
		a1) kill -SEGV $$ ;;
		b2) echo "skip not installed" >"$NETBENCH_MARKS"; exit ;;
		c4) echo "checksum 0bad" >"$NETBENCH_MARKS"; exit ;;
		b8) if [ -e hang ] && [ "$(grep -c b8 log)" = 2 ]; then touch hanging; sleep 60; fi ;;
		esac
		echo "checksum 600d" >"$NETBENCH_MARKS"
	EOF
	echo '{"cases": {"name": "m", "command": ["sh", "case.sh", "{reader}", "{n}"], "checksum": "600d",
		"params": {"reader": ["a", "b", "c"], "n": [1, 2, 4, 8]}, "repeat": 3}}' >matrix.json
}

runs() {
	sqlite3 "$1" 'SELECT suite, case_name, params, repeat, status FROM results'
}

@test "one bad combination hides no other, in the rows or the pivot" {
	write_matrix
	run -1 netbench time matrix.json
	assert_equal "$(sql 'SELECT status, count(*) FROM results GROUP BY 1' | xargs)" "crashed|3 ok|27 skipped|3 wrong|3"
	assert_equal "$(sql "SELECT DISTINCT params FROM results WHERE status = 'wrong'")" '{"n":4,"reader":"c"}'
	run -0 netbench show --pivot reader
	[[ ${lines[0]} =~ reader\ +a\ +b\ +c$ ]]
	[[ ${lines[1]} =~ ^m\ n=1\ +crashed\ +[0-9.]+\ .?s\ +[0-9.]+\ .B ]]
	[[ ${lines[2]} =~ B\ +skipped\ +[0-9] && ${lines[3]} =~ B\ +wrong$ ]]
	assert_equal "$(netbench show --json b1:reader=c:n=4 | jq -r '.[].status' | xargs)" "wrong wrong wrong"
	assert_contains "$(netbench crashes)" "3 of 3  matrix/m n=1 reader=a"
	run -2 netbench show b1:reader=z
	assert_contains "$output" "reader=a, reader=b, reader=c"
}

@test "a killed and resumed batch, and three shards, each give the same runs as a whole one" {
	write_matrix
	run -1 netbench time matrix.json --db whole.db
	for shard in 1 2 3; do run netbench time matrix.json --shard $shard/3 --db $shard.db; done
	assert_equal "$({ runs 1.db; runs 2.db; runs 3.db; } | sort)" "$(runs whole.db | sort)"
	assert_equal "$(runs 2.db | wc -l)" 12

	rm log
	touch hang
	background netbench time matrix.json
	wait_until test -e hanging
	run -2 netbench time --resume
	assert_contains "$output" "still running b1"
	kill -KILL $!
	wait_until sh -c 'netbench show --runs | grep -q interrupted'
	assert_equal "$(sql 'SELECT count(*) FROM results')" 20
	assert_equal "$(netbench time --resume --dry-run --json | jq length)" 17
	assert_equal "$(netbench time matrix.json --resume --dry-run --json | jq length)" 17
	run -2 netbench time --resume --repeat 5
	assert_contains "$output" "to change them, name a suite"
	run -1 netbench time --resume
	assert_contains "$output" "b1 already has 19 of its 36 runs"
	assert_equal "$(runs netbench.db)" "$(runs whole.db)"
	assert_equal "$(wc -l <log)" 37
	run -1 netbench time matrix.json --resume
	assert_contains "$output" "nothing was run"
	assert_equal "$(wc -l <log)" 37
	run -2 netbench time --resume
}

# Makes the latest batch look as if netbench had been killed before its last run.
forget_last_run() {
	sql 'PRAGMA foreign_keys = ON; DELETE FROM run WHERE run_id = (SELECT max(run_id) FROM run);
		UPDATE batch SET finished_at = NULL WHERE batch_id = (SELECT max(batch_id) FROM batch)'
}

@test "--resume keeps the conditions of measurement, and other conditions make another batch" {
	traced=(sh -c 'grep -c "^TracerPid:.0$" /proc/$$/status; true')
	netbench time --repeat 2 --no-backtrace -- "${traced[@]}"
	forget_last_run
	run -2 netbench time --resume --stacks
	assert_contains "$output" "b1 was measured with --no-backtrace,"
	netbench time --resume
	assert_equal "$(sql 'SELECT trim(stdout_tail, char(10)) FROM results' | xargs)" "1 1"

	forget_last_run
	run -0 netbench time --resume --repeat 2 -- "${traced[@]}"
	assert_contains "$output" "starting a new one"
	netbench time --resume --no-backtrace --repeat 2 --show-output -- "${traced[@]}"
	assert_equal "$(sql 'SELECT batch_id, trim(stdout_tail, char(10)) FROM results ORDER BY 1' | xargs)" "1|1 1|1 2|0 2|0"
}

@test "--resume opens the capture as the batch had it" {
	need_root
	start_origin .
	echo hello >object
	track --repeat 2 --headers-only --stacks --link-mbit 2.5 --interface lo --filter 'port 1' -- curl -s "$ORIGIN/object"
	forget_last_run
	track --resume --link-mbit 2.50
	assert_equal "$(sql 'SELECT link_mbit, requests FROM results' | xargs)" "2.5|0 2.5|0"
	track --repeat 2 --headers-only -- curl -s "$ORIGIN/object"
	forget_last_run
	track --resume
	assert_equal "$(sql 'SELECT requests_exact FROM results WHERE batch_id = 2' | xargs)" "0 0"
}

@test "a batch that was stored without conditions resumes, and one cannot smuggle in other options" {
	netbench time --repeat 2 --stacks -- true
	forget_last_run
	sql "UPDATE batch SET plan = json_set(plan, '$.conditions[0]', '--db=other.db')"
	run -2 netbench time --resume
	assert_contains "$output" "cannot restore the batch's option '--db'"
	sql "UPDATE batch SET plan = json_remove(plan, '$.conditions')"
	run -0 netbench time --resume
	assert_contains "$output" "an older netbench started b1"
	forget_last_run
	netbench time --resume --repeat 2 --stacks -- true
	assert_equal "$(sql 'SELECT batch_id, status FROM results' | xargs)" "1|ok 1|ok"
}

@test "Ctrl-C stores the partial run, prints the table and exits 130" {
	background env --default-signal=INT netbench time --repeat 3 -- sh -c 'test -e once || exec touch once; echo partial; touch started; sleep 60' >out.txt
	wait_until test -e started
	kill -INT $!
	wait $! || code=$?
	assert_equal "$code" 130
	assert_contains "$(cat out.txt)" "1 ok, 1 interrupted"
	assert_equal "$(sql 'SELECT status, stdout_tail FROM results WHERE run_id > 1')" "interrupted|partial"
}

@test "the table gives the median of the good runs, the ratio, and warns of a slow first run" {
	echo '{"cases": {"name": "c", "command": "true", "params": {"n": [1, 2]}, "repeat": 6}}' >s.json
	netbench time s.json
	sql "UPDATE run SET wall_s = json_extract(params, '$.n') * json_extract('[0, 9, 1.0, 1.1, 1.2, 1.3, 0.001]', '\$[' || repeat || ']');
		UPDATE run SET status = 'failed', reason = 'exit code 1' WHERE repeat = 6"
	run -0 netbench show
	[[ ${lines[1]} =~ n=1\ +1\.20\ s\ ±\ 0\.15\ +1\.00×\ .*5\ ok,\ 1\ failed ]]
	[[ ${lines[2]} =~ n=2\ +2\.40\ s\ ±\ 0\.30\ +2\.00× ]]
	assert_contains "$output" "1 of 6 runs, left out"
	assert_contains "$output" "the first run took 9.00 s, against a median of 1.20 s"
}

@test "a batch in which every run fails still prints and stores its table" {
	run -1 --separate-stderr netbench time --repeat 2 -- "$PYTHON" -c 'raise KeyError("lost")'
	assert_contains "${lines[1]}" "2 failed"
	assert_contains "$(netbench show 2)" 'Traceback (most recent call last)'
	assert_contains "$(netbench log)" "2 failed"
}

@test "a count's budget holds for every run, a time's for the median, and NULL never passes" {
	once_slow='test -e slow || { touch slow; sleep 1; }'
	run -0 netbench time --repeat 3 --budget wall_s=900ms -- sh -c "$once_slow"
	run -1 netbench time --budget wall_s=10ms -- sleep 0.02
	assert_contains "$output" "over the limit of 0.01"
	run -1 netbench time --budget requests=40 -- true
	assert_contains "$output" "requests is unknown"

	need_root
	start_origin .
	twice_once='curl -s "$0/slow"; test -e again || { touch again; curl -s "$0/slow"; }'
	run -1 track --repeat 3 --budget requests=1 -- sh -c "$twice_once" "$ORIGIN"
	assert_equal "$(sql 'SELECT run_id, name, value FROM info WHERE run_id >= 6')" \
		"6|netbench.budget.requests|budget broken: requests is 2, over the limit of 1"
	for again in show 'show 6' 'export --format markdown' 'report -o -'; do
		# shellcheck disable=SC2086 # These are several words.
		assert_contains "$(netbench $again | tr -s ' \n' ' ')" "requests is 2, over the limit of 1"
	done
	run -0 track --budget requests=1 -- curl -s "$ORIGIN/slow"
	run -1 track --budget requests=1 --headers-only -- curl -s "$ORIGIN/slow"
	assert_contains "$output" "only an estimate"
}

@test "a budget does not pass because every run was skipped" {
	run -1 netbench time --repeat 2 --budget wall_s=10 -- sh -c 'echo "skip no reader" >"$NETBENCH_MARKS"'
	assert_contains "${output//$'\n  '/ }" "every run was skipped, so wall_s was not checked"
	echo '{"cases": {"name": "c", "command": ["true"], "skip": "not here"}}' >s.json
	run -1 netbench time --budget wall_s=10 s.json
	once='test -e done || { touch done; echo "skip once" >"$NETBENCH_MARKS"; }'
	run -0 netbench time --repeat 2 --budget wall_s=10 -- sh -c "$once"
}

@test "a budget's limit is read in its figure's unit" {
	run -0 netbench time --budget total_s=1min --budget peak_rss_bytes=1GB --budget exit_code=0 -- true
	run -2 netbench time --budget requests=1kB -- true
	run -2 netbench time --budget 'file read=3' -- true
	assert_contains "$output" "did you mean 'file_reads'"
}

@test "a budget may name a figure by its heading, and then still overrides the suite's" {
	echo '{"cases": [{"name": "a", "command": ["sleep", "0.01"], "budget": {"wall_s": "1ms"}}]}' >s.json
	run -1 netbench time s.json
	run -0 netbench time --budget time=1min --budget CPU=1min s.json
	run -1 netbench time --budget memory=1kB -- sleep 0.1
	assert_contains "$output" "the median memory_bytes is"
}

@test "a pivot shows the figures that are asked for" {
	netbench time --param n=1 --param n=2 -- true
	sql 'UPDATE run SET requests = 1000 * run_id, requests_exact = run_id - 1, body_bytes_down = 5000'
	run -0 netbench show --pivot n --figure requests --figure received
	assert_equal "$(xargs <<<"${lines[0]} ${lines[1]}")" "requests and received by n 1 2 true ~1,000 ~5.00 kB 2,000 5.00 kB"
	run -2 netbench show --pivot n --figure reqests
	assert_contains "$output" "did you mean 'requests'"
	run -2 netbench show --figure requests
}

@test "a resumed batch's budgets are checked anew" {
	for _ in 1 2; do run -1 netbench time --resume --budget wall_s=1ms -- sleep 0.02; done
	assert_equal "$(sql 'SELECT run_id, name FROM info')" "1|netbench.budget.wall_s"
	run -1 --separate-stderr netbench time --json --budget wall_s=1ms -- sleep 0.02
	# shellcheck disable=SC2154 # run sets it.
	assert_contains "$stderr" "run 2 (sleep): budget broken"
}

@test "an exact count of 0 says where the traffic went" {
	need_root
	start_origin .
	said() { sql "SELECT value FROM info WHERE name = 'netbench.uncounted' AND run_id = $1"; }
	track -- "$PYTHON" -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); socket.create_connection(s.getsockname())'
	assert_contains "$(said 1)" "1 connection had both ends inside the case"
	track -- sh -c 'sleep 60 &'
	assert_contains "$(said 2)" "the command ended before its child processes"
	track --filter 'port 1' -- curl -s "$ORIGIN/"
	assert_contains "$(netbench show b3)" "no packet matched --filter"
	track -- true
	track -- sh -c 'sleep 60 & curl -s "$0/"' "$ORIGIN"
	assert_equal "$(said 4)$(said 5)" ""
}

@test "multiprocessing's own helpers are not children that the command left behind" {
	cat >job.py <<-'PY'
		import multiprocessing, subprocess, sys
		if __name__ == "__main__":
		    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
		        pool.apply(abs, [1])
		    if sys.argv[2:]:
		        subprocess.Popen(sys.argv[2:])
	PY
	netbench track --capture probe -- "$PYTHON" job.py spawn
	netbench track --capture probe -- "$PYTHON" job.py forkserver
	netbench track --capture probe -- "$PYTHON" job.py spawn sleep 60
	assert_equal "$(sql "SELECT run_id FROM info WHERE value LIKE '%before its child processes%'")" 3
}

@test "a batch records its machine, commit and suite" {
	git init -q .
	git -c user.name=t -c user.email=t@example.org commit -q --allow-empty -m one
	echo '{"cases": {"name": "c", "command": ["{netbench}", "mark", "info", "zarr", "3.1"]}} // why' >s.json
	netbench time s.json --label nightly
	assert_equal "$(sql 'SELECT label, machine, kernel, git_commit, file_system, load >= 0, cores > 0 FROM batches')" \
		"nightly|$(uname -n)|$(uname -sr)|$(git rev-parse HEAD)|$(findmnt -no FSTYPE -T . | tail -n 1)|1|1"
	assert_equal "$(sql 'SELECT text FROM suites')" "$(cat s.json)"
	assert_equal "$(sql 'SELECT name, value FROM info')" "zarr|3.1"
	assert_equal "$(netbench show nightly --json | jq length)" 1
}
