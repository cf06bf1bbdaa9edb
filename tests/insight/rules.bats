#!/usr/bin/env bats
# Each rule, provoked by a real client against the origin, beside a healthy twin.
# shellcheck disable=SC2016 # The inner shells expand their arguments.
load ../common
load insight

AT_ONCE=(--parallel --parallel-immediate)
IS_VERDICT="(rule LIKE '%-bound' OR rule IN ('core-starved', 'one-stream', 'slow-consumer', 'no-bottleneck'))"

# The last run has exactly these findings and one verdict. A busy machine can really stall any run.
assert_findings() {
	assert_equal "$(sql "SELECT group_concat(rule, ' ') FROM (SELECT rule FROM findings
		WHERE run_id = (SELECT max(run_id) FROM results) AND NOT $IS_VERDICT
		AND rule != 'stall' ORDER BY rule)")" "${1:-NULL}"
	assert_equal "$(sql "SELECT count(*) FROM findings
		WHERE run_id = (SELECT max(run_id) FROM results) AND $IS_VERDICT")" 1
}

@test "serial, and latency-bound" {
	measure '{"latency_ms": 100}' curl -s '{origin}/[1-10]'
	assert_findings serial
	assert_contains "$(cat out)" 'get: [serial] 10 requests went one at a time'
	assert_between "$(finding serial seconds_lost)" 0.89 "$(sql 'SELECT wall_s FROM results')"
	assert_contains "$(finding latency-bound message)" 'in flight was 1 on average'
	measure '{"latency_ms": 100}' curl -s "${AT_ONCE[@]}" '{origin}/[1-10]'
	assert_findings
}

@test "a finding from traffic that could not be read says that it is an estimate" {
	write_suite '{"latency_ms": 100, "tls": true}' curl -s '{origin}/[1-10]'
	track s.json --headers-only
	assert_contains "$(finding serial message)" estimate
}

@test "duplicate" {
	local ranges=(curl -so /dev/null -r 0-999999 '{origin}/big' --next -so /dev/null -r)
	measure '{}' "${ranges[@]}" 400000-1399999 '{origin}/big'
	assert_findings duplicate
	assert_equal "$(finding duplicate bytes_wasted)" 600000
	measure '{}' "${ranges[@]}" 1000000-1999999 '{origin}/big'
	assert_findings
}

@test "a query names another object, whatever is redacted or redirected; a fresh signature does not" {
	measure '{"faults": {"redirect": 0.3}}' curl -sL "${AT_ONCE[@]}" -o '/dev/null' \
		'{origin}/big?select=[1-10]&access_token=abcdef1234567890abcd'
	assert_between "$(sql 'SELECT count(*) FROM requests WHERE http_status BETWEEN 301 AND 308')" 1 99
	assert_contains "$(sql 'SELECT url FROM requests LIMIT 1')" access_token=REDACTED
	assert_equal "$(finding duplicate 'count(*)')" 0
	local signed='{origin}/big?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Expires=60&X-Amz-Date=20260101T00000'
	measure '{}' curl -so /dev/null "${signed}1Z&X-Amz-Signature=0a1b2c3d4e5f60718293" \
		-o /dev/null "${signed}2Z&X-Amz-Signature=f9e8d7c6b5a403928170"
	assert_equal "$(finding duplicate bytes_wasted)" 2097152
}

@test "amplification" {
	netbench generate "$DATA/cube" --format zarr3 --shape 128,128,32 --chunks 64,64,32 --codec zstd
	measure '{}' '{netbench}' read '{origin}/cube' --slice :,:,7
	assert_findings amplification
	assert_equal "$(finding amplification bytes_wasted)" "$(sql 'SELECT body_bytes_down - 32768 FROM results')"
	measure '{}' '{netbench}' read '{origin}/cube'
	assert_findings
}

@test "tiny-reads" {
	measure '{"latency_ms": 20}' '{netbench}' read '{origin}/big' --block 32KiB
	assert_findings tiny-reads
	assert_contains "$(finding tiny-reads message)" 'could have been 1 request,'
	measure '{"latency_ms": 20}' '{netbench}' read '{origin}/big' --block 128KiB
	assert_findings
}

@test "no-keepalive" {
	local fetch=(curl -s "${AT_ONCE[@]}" --parallel-max 4 '{origin}/[1-32]')
	measure '{"latency_ms": 20, "faults": {"close": 1}}' "${fetch[@]}"
	assert_findings no-keepalive
	assert_contains "$(finding no-keepalive message)" '32 requests took 32 connections'
	measure '{"latency_ms": 20}' "${fetch[@]}"
	assert_findings
}

@test "redirects" {
	measure '{"latency_ms": 20, "faults": {"redirect": 1}}' curl -sL "${AT_ONCE[@]}" '{origin}/[1-8]'
	assert_findings redirects
	assert_contains "$(finding redirects message)" '8 of 16 requests'
	measure '{"latency_ms": 20}' curl -sL "${AT_ONCE[@]}" '{origin}/[1-8]'
	assert_findings
}

@test "retries, which are neither duplicates nor ignored errors" {
	local read=('{netbench}' read '{origin}/big' --block 64KiB)
	measure '{"latency_ms": 20, "faults": {"error_503": 0.03, "reset": 0.1, "truncate": 0.1}}' "${read[@]}"
	assert_findings retries
	assert_contains "$(finding retries message)" \
		"$(sql 'SELECT count(*) FROM requests WHERE NOT complete OR http_status = 503') requests failed"
	measure '{"latency_ms": 20}' "${read[@]}"
	assert_findings
}

@test "missing-probes" {
	measure '{"latency_ms": 20}' curl -s "${AT_ONCE[@]}" '{origin}/[25-40]'
	assert_findings missing-probes
	assert_contains "$(finding missing-probes message)" '8 of 16 requests'
	measure '{"latency_ms": 20}' curl -sI "${AT_ONCE[@]}" '{origin}/1#[1-10]'
	assert_contains "$(finding missing-probes message)" '9 of 10 requests brought no data'
	measure '{"latency_ms": 20}' curl -s "${AT_ONCE[@]}" '{origin}/#[1-10]'
	assert_contains "$(finding missing-probes message)" 'repeated a listing'
	measure '{"latency_ms": 20}' curl -sI "${AT_ONCE[@]}" '{origin}/[1-10]'
	assert_findings
}

@test "range-ignored" {
	measure '{"faults": {"ignore_range": 1}}' curl -so /dev/null -r 1000-1151 '{origin}/big'
	assert_findings range-ignored
	assert_equal "$(finding range-ignored bytes_wasted)" 2097000
	measure '{}' curl -so /dev/null -r 1000-1151 '{origin}/big'
	assert_findings
}

@test "ignored-errors" {
	measure '{"faults": {"error_503": 1}}' curl -s '{origin}/1'
	assert_findings ignored-errors
	assert_contains "$(finding ignored-errors message)" 'GET /1, got status 503'
	write_suite '{"faults": {"error_503": 1}}' curl -fs '{origin}/1'
	run -1 track s.json
	assert_equal "$(finding ignored-errors 'count(*)')" 0
}

@test "stall" {
	local fetch=(curl -s "${AT_ONCE[@]}" --max-time 1.5 '{origin}/[1-8]')
	write_suite '{"latency_ms": 20, "faults": {"stall": 0.3}}' "${fetch[@]}"
	run -1 track s.json
	assert_contains "$(finding stall message)" 'was given up after'
	measure '{}' sh -c 'curl -s "$0/1"; sleep 1; curl -s "$0/2"' '{origin}'
	assert_contains "$(finding stall message)" 'paused with no request in flight'
	measure '{"latency_ms": 400}' curl -s "${AT_ONCE[@]}" '{origin}/[1-8]'
	assert_equal "$(finding stall 'count(*)')" 0
}

@test "memory, beside the data and beside the case's other parameters" {
	local hold='curl -s "$0/1"; dd if=/dev/zero of=/dev/null count=1 bs="$1"'
	write_suite '{}' sh -c "$hold" '{origin}' '{size}'
	jq '.params = {size: ["1MB", "230MB", "300MB"]}' s.json >sizes.json
	track sizes.json
	run sql "SELECT params ->> 'size', message FROM findings JOIN results USING (run_id)
		WHERE rule = 'memory' ORDER BY 1"
	assert_equal "${#lines[@]}" 2
	[[ ${lines[0]} == 230MB*'the same case with size=1MB'* ]]
	[[ ${lines[1]} == 300MB*'read or wrote 1.00 kB in all'* ]]
}

@test "a compressed read is link-bound over a slow origin, and not over an unshaped one" {
	netbench generate "$DATA/packed" --format zarr3 --shape 128,128,64 --chunks 64,64,64 --codec zstd
	measure '{}' '{netbench}' read '{origin}/packed'
	assert_findings
	assert_equal "$(finding link-bound 'count(*)')" 0
	measure '{"bandwidth_mbit": 10}' '{netbench}' read '{origin}/packed'
	assert_findings
	assert_contains "$(finding link-bound message)" 'of the 10 Mbit/s link'
}

@test "a saved capture is diagnosed too" {
	write_suite '{"faults": {"ignore_range": 1}}' curl -so /dev/null -r 0-151 '{origin}/big'
	track s.json --save-pcap saved.pcapng
	netbench analyze saved.pcapng
	assert_equal "$(sql "SELECT count(*) FROM findings WHERE bytes_wasted = 2097000")" 2
}

@test "the native reader at its defaults gets only a verdict on an array of many chunks" {
	netbench generate "$DATA/many" --format zarr2 --shape 640,1280 --chunks 64,64
	measure '{"latency_ms": 20, "bandwidth_mbit": 1000}' '{netbench}' read '{origin}/many'
	assert_findings
}
