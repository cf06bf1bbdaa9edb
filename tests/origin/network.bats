#!/usr/bin/env bats
# Delays, bandwidth and faults. A busy machine can only make things slower, so times are held to
# their floors here; bench/origin measures how close they come.
load ../common
load origin

seconds_for() {
	local start=$EPOCHREALTIME
	fetch --parallel --parallel-immediate "$@" >/dev/null 2>&1
	awk "BEGIN { print $EPOCHREALTIME - $start }"
}

@test "latency holds up every response, and a new connection costs more" {
	start_origin d --latency-ms 50.5 --connect-ms 200 --access-log log
	run -0 fetch -o /dev/null -w '%{time_starttransfer} ' "$ORIGIN/{small,none}"
	read -r first second <<<"$output"
	assert_between "$first" 0.25 30
	assert_between "$second" 0.05 30
	assert_log 2 'map(.duration_s >= 0.0505)' '[true,true]'
}

@test "jitter adds to the latency" {
	start_origin d --latency-ms 10 --jitter-ms 20 --access-log log
	fetch -o /dev/null "$ORIGIN/small?[1-20]"
	assert_log 20 'map(.duration_s) | [min >= 0.01, add > 0.35]' '[true,true]'
}

@test "bandwidth is shared by all connections, and bodies arrive whole" {
	start_origin d --bandwidth-mbit 200 --tls --ca-file ca.pem
	assert_between "$(seconds_for -o 'got#1' "$ORIGIN/big?[1-4]")" 0.48 30
	cmp got1 d/big
	cmp got4 d/big
}

@test "each connection has a bandwidth of its own" {
	start_origin d --connection-mbit 80 --bandwidth-mbit 10000
	assert_between "$(seconds_for -o got "$ORIGIN/big")" 0.3 30
	cmp got d/big
}

@test "503 and 429 say when to retry" {
	local code
	for code in 503 429; do
		start_origin d --fault "error_$code=1"
		assert_equal "$(status_of "$ORIGIN/small") $(header_of Retry-After "$ORIGIN/small")" \
			"$code 1"
	done
}

@test "reset, stall and truncate fail as curl knows them, with and without TLS" {
	local tls
	# shellcheck disable=SC2086
	for tls in '' '--tls --ca-file ca.pem'; do
		rm -f log
		start_origin d --fault reset=1 --access-log log $tls
		run -56 fetch "$ORIGIN/big"
		assert_log 1 'map([.http_status, .faults])' '[[null,["reset"]]]'
		start_origin d --fault truncate=1 --access-log log $tls
		run -18 fetch -o got "$ORIGIN/big"
		head -c 1500000 d/big | cmp - got
		assert_log 2 '.[1] | [.http_status, .body_bytes, .faults]' '[200,1500000,["truncate"]]'
		start_origin d --fault stall=1 $tls
		run -28 fetch --max-time 0.3 "$ORIGIN/small"
	done
}

@test "redirect, ignore_range and close can all apply, and the file still arrives" {
	start_origin d --fault redirect=1 --fault ignore_range=1 --fault close=1 --access-log log
	fetch -L -r 0-9 "$ORIGIN/small?a=b" | cmp - d/small
	assert_log 2 'map([.connection, .target, .http_status, .faults])[]' \
		'[1,"/small?a=b",307,["redirect","close"]]
[2,"/small?a=b&redirected=1",200,["ignore_range","close"]]'
}

@test "a rerun meets the same faults at any concurrency, and retries get through" {
	statuses() {
		start_origin d --fault error_503=0.3 --seed "$1"
		fetch "${@:2}" -o /dev/null -w '%{url} %{http_code}\n' "$ORIGIN/small?[1-100]" 2>/dev/null |
			cut -d '?' -f 2 | sort
	}
	statuses 7 >serial
	statuses 7 --parallel >parallel
	statuses 8 >reseeded
	cmp serial parallel
	run -1 cmp serial reseeded
	assert_between "$(grep -c ' 503' serial)" 15 45
	local failed
	failed=$(awk '$2 == 503 { print $1; exit }' reseeded)
	assert_contains "$(status_of "$ORIGIN/small?{$failed,$failed,$failed,$failed,$failed}")" 200
}
