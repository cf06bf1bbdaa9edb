#!/usr/bin/env bats
# Making a stored run again: debug and replay.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
setup() { common_setup; }
teardown() { common_teardown; }

write_fetcher() {
	mkdir files
	head -c 4096 /dev/urandom >files/object
	cat >fetch.py <<-'EOF'
		import os, sys, urllib.request
		for start in (0, 1024, 1024, 2048):
		    request = urllib.request.Request(sys.argv[1], headers={"Range": f"bytes={start}-{start + 1023}"})
		    size = len(urllib.request.urlopen(request).read())
		print("fetched", size, os.environ["WORD"], "in", os.getcwd())
	EOF
	echo '{"origin": {"root": "files", "tls": true, "latency_ms": 100}, "params": {"query": "?sp=r"}, "cases": {"name": "c",
		"env": {"WORD": "with it"}, "command": ["{python}", "-u", "fetch.py", "{origin}/object{query}"]}}' >s.json
}

@test "debug restarts a run with its folder, variables and origin, and --print says how" {
	write_fetcher
	netbench time s.json
	export NETBENCH_DB=$PWD/netbench.db
	rm s.json
	cd files
	run -0 netbench debug 1 --with pdb -- -c continue </dev/null
	assert_contains "$output" "fetched 1024 with it in $BATS_TEST_TMPDIR"
	netbench debug 1 --with pdb --print -- -c continue >script.sh
	assert_contains "$(sh script.sh </dev/null)" "fetched 1024 with it in $BATS_TEST_TMPDIR"
	assert_equal "$(sql 'SELECT count(*) FROM results')" 1
}

# bats test_tags=unsanitized
@test "gdb and valgrind stop at the crash" {
	run -1 netbench time -- "$BUILD/netbench-faulty" /bin/true
	run netbench debug 1 -- -batch -iex 'set debuginfod enabled off' -ex run -ex backtrace
	assert_contains "$output" "close_cached_files"
	run netbench debug 1 --with valgrind -- -q
	assert_contains "$output" "Invalid read"
	run -2 netbench debug 1 --with pdb
	run -2 netbench debug 9

	printf '#!/usr/bin/env sh\nexec "%s" /bin/true\n' "$BUILD/netbench-faulty" >wrapper
	printf '#!%s -u\nprint("reached")\n' "$PYTHON" >script
	chmod +x wrapper script
	run -1 netbench time -- ./wrapper
	run netbench debug 2 -- -batch -iex 'set debuginfod enabled off' -ex run -ex backtrace
	assert_contains "$output" "close_cached_files"
	netbench time -- ./script
	assert_contains "$(netbench debug 3 --with pdb -- -c continue </dev/null)" reached
}

@test "a redacted value has to be given again" {
	write_fetcher
	netbench time s.json --param 'query=?sig=s3cret-value'
	run -2 netbench debug 1 --print
	assert_contains "$output" "the parameter 'query' was stored redacted"
	run -0 netbench debug 1 --with pdb --param 'query=?sig=s3cret-value' -- -c continue </dev/null
	assert_contains "$output" "fetched 1024"
	netbench time -- echo 'http://example.org/?sig=s3cret-value'
	run -2 netbench debug 2 --print
	assert_contains "$output" "sig=REDACTED"
}

@test "replay restarts the origin, sends the same ranges at once, and can coalesce them" {
	need_root
	write_fetcher
	track s.json
	run -0 as_root "$BUILD/netbench" replay 1
	assert_contains "$output" "Replaying these 4 requests took"
	assert_equal "$(sql 'SELECT range_header, http_status FROM requests WHERE run_id = 2 ORDER BY 1')" \
		"$(sql 'SELECT range_header, http_status FROM requests WHERE run_id = 1 ORDER BY 1')"
	assert_between "$(sql 'SELECT max_concurrency FROM results WHERE run_id = 2')" 2 4
	run -0 as_root "$BUILD/netbench" replay 1 --coalesce
	assert_equal "$(sql 'SELECT range_header, body_bytes FROM requests WHERE run_id = 3')" "bytes=0-3071|3072"
}

@test "replay repeats only GET and HEAD, with the token given again" {
	need_root
	load ../nginx
	touch object
	start_nginx .
	track -- sh -c 'curl -s "$0"; curl -sI "$0"; curl -s -X DELETE "$0"; curl -s -d x "$0"' "$NGINX_HTTP/object?sig=s3cret-value"
	: >"$NGINX_LOG"
	run -2 netbench replay 1
	assert_contains "$output" "--param sig=VALUE"
	run -0 netbench replay 1 --param sig=s3cret-value
	assert_contains "$(xargs <<<"$output")" "also made 2 that cannot be replayed"
	assert_equal "$(cut -d '|' -f 1,2 "$NGINX_LOG" | sort | xargs)" "GET|/object?sig=s3cret-value HEAD|/object?sig=s3cret-value"
	run -1 grep -a s3cret netbench.db
}

@test "replay claims no headroom for data that is no longer there" {
	need_root
	head -c 100000 /dev/zero >object
	start_origin .
	track -- curl -s -o /dev/null "$ORIGIN/object"
	for change in 'truncate -s 10' rm; do
		$change object
		run -1 netbench replay 1
		assert_contains "$(tr -s ' \n' ' ' <<<"$output")" "of data, but 100 kB in the original run"
		refute_contains "$output" Replaying
	done
}
