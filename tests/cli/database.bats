#!/usr/bin/env bats
# The results file: what it promises, what it refuses, and what it survives.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
setup() { common_setup; }
teardown() {
	chmod -R u+w .
	common_teardown
}

@test "the views begin with the columns of the contract" {
	figures=wall_s,user_s,system_s,requests,connections,packets_down,packets_up,wire_bytes_down,wire_bytes_up,body_bytes_down,body_bytes_up,in_flight_s,max_concurrency
	netbench time -- true
	while read -r view columns; do
		[[ $(sql "SELECT group_concat(name) FROM pragma_table_info('$view')") == "$columns"* ]] || fail "$view changed"
	done <<-EOF
		batches batch_id,label,started_at,machine,cpu,cores,memory_bytes,kernel,netbench_version,git_commit
		results run_id,batch_id,label,suite,case_name,params,repeat,command,started_at,machine,status,reason,measured,exit_code,signal,total_s,peak_rss_bytes,checksum,stdout_tail,stderr_tail,attribution,dropped_packets,requests_exact,$figures
		phases run_id,phase,start_s,$figures
		requests run_id,seq,phase,connection,protocol,method,url,range_start,range_end,http_status,body_bytes,start_s,response_start_s,end_s,complete,exact
		connections run_id,connection,transport,peer,server_name,protocol,internal,connect_s,handshake_s,wire_bytes_down,wire_bytes_up,retransmits,opaque_reason
		crashes run_id,pid,command,signal,fault_address,phase,signature,backtrace
		stacks run_id,pid,kind,samples,backtrace
		metrics run_id,name,value
		info run_id,name,value
		findings run_id,rule,message,seconds_lost,bytes_wasted
	EOF
	assert_equal "$(sql 'SELECT requests, wire_bytes_down, in_flight_s, requests_exact, attribution FROM results')" "NULL|NULL|NULL|NULL|NULL"
}

@test "the reference names every column of every view" {
	netbench time -- true
	sql "SELECT DISTINCT c.name FROM sqlite_schema v, pragma_table_info(v.name) c WHERE v.type = 'view'" >columns
	while read -r column; do
		grep -qF "\`$column\`" "$ROOT/docs/database.md" || fail "docs/database.md lacks $column"
	done <columns
}

@test "a foreign, newer or unwritable file is refused untouched, before anything runs" {
	echo "my notes" >text.db
	sqlite3 other.db 'PRAGMA journal_mode = WAL; CREATE TABLE results (x)'
	netbench time --db newer.db -- true
	sqlite3 newer.db 'PRAGMA user_version = 999'
	before=$(md5sum ./*)
	for file in text.db other.db newer.db; do
		run -2 netbench time --db $file -- touch ran
		assert_equal "${#lines[@]}" 1
		run -2 netbench show --db $file
	done
	assert_contains "$output" "from a newer netbench"
	run -3 netbench time --db missing/x.db -- touch ran
	assert_equal "$(md5sum ./*)" "$before"
}

@test "a column that netbench and the file disagree on is an error, not a silent loss" {
	netbench time -- true
	cp netbench.db lacking.db
	sql 'ALTER TABLE run_phase ADD extra'
	run -2 netbench show 1
	assert_contains "$output" "run_phase.extra"
	sqlite3 lacking.db 'DROP VIEW results; ALTER TABLE run DROP link_mbit'
	run -3 netbench time --db lacking.db -- true
	assert_contains "$output" "no column named link_mbit"
}

@test "query prints tables, CSV and JSON, and only reads" {
	netbench time -- true
	select="SELECT 9007199254740993 AS n, 0.1 AS x, NULL AS \"no\", '=1+1,\"a\"' AS t, -2 AS m"
	assert_equal "$(netbench query --format csv "$select")" $'n,x,no,t,m\n9007199254740993,0.1,,"\'=1+1,""a""",-2'
	assert_contains "$(netbench query --format json "$select")" '{"n": 9007199254740993, "x": 0.1, "no": null, "t": "=1+1,\"a\"", "m": -2}'
	assert_equal "$(netbench query --format json 'SELECT * FROM crashes')" "[]"
	assert_equal "$(netbench query 'PRAGMA user_version' | xargs)" "user_version 2"
	for statement in 'DELETE FROM run' 'DELETE FROM results' 'SELECT 1; DROP TABLE run' "ATTACH 'x' AS x" \
		"VACUUM INTO 'x'" 'PRAGMA user_version = 7' ''; do
		run -2 netbench query "$statement"
	done
	[[ ! -e x ]]
	assert_equal "$(sql 'SELECT count(*) FROM results; PRAGMA user_version' | xargs)" "1 2"
	run -2 netbench query 'SELECT * FROM result'
	assert_contains "$output" "did you mean 'results'?"
}

@test "several processes create and share one file, which ends as one file" {
	for worker in 1 2 3 4; do
		netbench time --repeat 10 --label "w$worker" -- true 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	assert_equal "$(netbench query --format csv 'SELECT count(*), count(DISTINCT label), min(status) FROM results' | tail -n 1)" "40,4,ok"
	assert_equal "$(ls) $(sql 'PRAGMA journal_mode')" "netbench.db delete"
}

# Holds a query open until the file "release" exists.
hold_a_query() {
	background sqlite3 netbench.db '.timeout 5000' 'BEGIN' 'SELECT count(*) FROM results' \
		'.shell touch held; while [ ! -e release ]; do sleep 0.02; done'
	wait_until test -e held
}

@test "a reader that holds a query open costs no result" {
	background netbench time --repeat 3 -- sh -c 'touch started; while [ ! -e held ]; do sleep 0.02; done'
	writer=$!
	wait_until test -e started
	assert_equal "$(netbench query --format csv 'SELECT status FROM results' | xargs)" "status running"
	hold_a_query
	wait $writer
	touch release
	wait $!
	rm held release
	assert_equal "$(netbench show --json | jq -r '.[].status' | xargs)" "ok ok ok"

	hold_a_query
	(sleep 0.5 && touch release) 3>&- &
	netbench time -- true
	assert_equal "$(sql "SELECT count(*) FROM results WHERE status = 'ok'")" 4
}

@test "a closed database opens from a read-only folder, and a full disk loses no result" {
	need_root
	as_root unshare --mount true || skip "cannot make a mount namespace"
	mkdir small
	cat >inside.sh <<-'EOF'
		mount -t tmpfs -o size=1m tmpfs small
		"$1" time --db small/n.db --name first -- true
		mount -o remount,ro small
		"$1" show --db small/n.db >readonly.txt
		mount -o remount,rw small
		"$1" time --db small/n.db --name filler -- sh -c 'cat /dev/zero >small/full; seq 9000; echo the answer >&2' >full.txt 2>&1
		echo "exit $?" >>full.txt
		rm small/full
		"$1" query --db small/n.db --format csv 'SELECT status FROM results' >after.txt
	EOF
	as_root unshare --mount sh inside.sh "$BUILD/netbench"
	assert_contains "$(cat readonly.txt)" "1 ok"
	for words in "the disk is full" "could not be stored" "the answer" "exit 3"; do
		assert_contains "$(cat full.txt)" "$words"
	done
	assert_equal "$(xargs <after.txt)" "status ok interrupted"
}

@test "a file that is removed during a batch is rescued" {
	run -0 netbench time --repeat 2 -- sh -c 'rm -f netbench.db*'
	assert_contains "$output" "was removed while in use"
	assert_equal "$(netbench show --json --db netbench.db.rescued-* | jq -r '.[].status' | xargs)" "ok ok"
}

# bats test_tags=unsanitized
@test "killed at 50 seeded moments, the file stays sound and keeps every finished run" {
	"$PYTHON" - <<-'EOF'
		import random, sqlite3, subprocess, time
		random.seed(3)
		told = 0
		for round in range(50):
		    command = ["netbench", "time", "--repeat", "9999", "--label", f"k{round}", "--", "true"]
		    netbench = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
		    # However busy the machine is, half the moments come after a finished run.
		    finished = round % 2 and any(": ok" in line for line in netbench.stderr)
		    time.sleep(random.uniform(0, 0.06))
		    netbench.kill()
		    finished += netbench.stderr.read().count(": ok")
		    netbench.wait()
		    told += finished
		    subprocess.run(["netbench", "log"], capture_output=True)
		    db = sqlite3.connect("netbench.db")
		    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
		    if finished:
		        count = "SELECT count(*) FROM results WHERE label = ? AND status = 'ok'"
		        assert db.execute(count, [f"k{round}"]).fetchone()[0] >= finished
		    db.close()
		assert told >= 25
	EOF
	wait_until sh -c '! netbench log | grep -q running'
	assert_equal "$(sql "SELECT count(*) FROM results WHERE status NOT IN ('ok', 'interrupted')")" 0
}

@test "secrets in commands, parameters, suites, variables and output are never stored" {
	export MY_API_TOKEN=env-s3cret
	echo '{"params": {"url": "http://ann:url-s3cret@example.org/?sig=sas-s3cret", "password": "s3cr"},
		"cases": {"name": "c", "env": {"AWS_SECRET_ACCESS_KEY": "aws-s3cret"},
		"command": ["sh", "-c", "echo $0 $MY_API_TOKEN $AWS_SECRET_ACCESS_KEY; exit 1", "{url}"]}}' >s.json
	run -1 netbench time s.json
	refute_contains "$output" s3cr
	netbench time --param token=cli-s3cret -- echo "$MY_API_TOKEN" 'https://example.org/x?sig=a%2Fs3cret&sp=r'
	netbench time -- echo -u ann:login-s3cret --api-key flag-s3cret
	run -1 grep -a s3cr netbench.db
	assert_contains "$(sql 'SELECT command FROM results')" "x?sig=REDACTED&sp=r"
}

@test "no output replaces a database, even one that is not open" {
	netbench time -- true
	cp netbench.db copy.db
	run -2 netbench export -o copy.db
	run -2 netbench report -o copy.db
	cmp netbench.db copy.db
}

@test "past ulimit -f netbench says so, and a case still gets its signal" {
	run -3 bash -c 'ulimit -f 8 && netbench time -- true'
	assert_contains "$output" "raise 'ulimit -f'"
	rm -f netbench.db*
	run -1 bash -c 'ulimit -f 4096 && netbench time -- dd if=/dev/zero of=big bs=1M count=5'
	assert_equal "$(sql 'SELECT signal FROM results')" SIGXFSZ
	run -3 bash -c 'ulimit -f 40 && netbench report -o page.html'
	assert_contains "$output" "File too large"
}
