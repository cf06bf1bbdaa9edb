#!/usr/bin/env bats
# Lost data and failed connections, as curl meets them at a careless server. Needs no root.
load ../common

setup_file() {
	background "$PYTHON" -I -S "$BATS_TEST_DIRNAME/careless_server.py" >"$BATS_FILE_TMPDIR/port"
	wait_until test -s "$BATS_FILE_TMPDIR/port"
	URL=http://127.0.0.1:$(<"$BATS_FILE_TMPDIR/port")
	export URL
}

teardown_file() {
	stop_background "$BATS_FILE_TMPDIR"
}

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# fetch CURL_ARGUMENT...: in a script that ignores curl's status. Leaves `show` in $output.
fetch() {
	rm -f netbench.db
	netbench track --capture probe -- sh -c 'curl -so /dev/null "$@"; true' sh "$@" >out
	run -0 netbench show 1
}

# assert_finding RULE [WORDS]: with no WORDS, the run must not have that finding.
assert_finding() {
	local message
	message=$(sql "SELECT message FROM findings WHERE rule = '$1'")
	if (($# == 1)); then assert_equal "$message" ''; else assert_contains "$message" "$2"; fi
}

@test "a reply that is not the range asked for is named, and show prints both" {
	fetch -r 100-199 "$URL/shifted"
	assert_finding wrong-range 'asked for bytes=100-199 of /shifted and got bytes 0-99/4096'
	assert_contains "$output" 'bytes=100-199, got bytes 0-99/4096'
	fetch -r 0-99 "$URL/gzip"
	assert_finding wrong-range gzip-compressed
	fetch -L "$URL/limited"
	assert_finding wrong-range 'after a redirect to /sorry'
	fetch -r 100-199 "$URL/right"
	assert_finding wrong-range
	assert_finding ignored-errors
}

@test "a body that was cut short, or a write that failed, is reported though the run exits 0" {
	fetch -r 100-199 "$URL/cut"
	assert_finding ignored-errors 'GET /cut, was cut short after 10 B'
	assert_contains "$output" '10 B of 100 B'
	fetch -X PUT -d values "$URL/full"
	assert_finding ignored-errors '1 write may not have been stored'
}

@test "a refused connection and a failed handshake name their peer" {
	local port
	port=$(free_port)
	fetch "http://127.0.0.1:$port/"
	assert_finding failed-connect "127.0.0.1:$port was refused"
	fetch --max-time 1 "${URL/http/https}/"
	assert_finding failed-connect "${URL#http://} failed in the TLS handshake"
}

@test "the advice for a wait for 100 Continue removes it" {
	head -c 2000000 /dev/zero >large
	fetch --expect100-timeout 0.5 -T large "$URL/large"
	assert_finding expect-wait "-H 'Expect:'"
	fetch -H 'Expect:' -T large "$URL/large"
	assert_finding expect-wait
	assert_finding ignored-errors
}
