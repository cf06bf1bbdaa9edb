#!/usr/bin/env bats
# netbench analyze, against nginx's access log, tshark and other people's captures.
load ../common

FIXTURES=$BATS_TEST_DIRNAME/fixtures

setup() {
	common_setup
}

# Of the last run.
last() {
	sql "SELECT $1 FROM ${2:-results} WHERE run_id = (SELECT max(run_id) FROM results) ${3-}"
}

ledger() {
	last "method, url, range_start, range_end, http_status, body_bytes, complete, exact" \
		requests "ORDER BY seq"
}

# Splits a fixture into bare.pcap and its key log, keys.
unbundle() {
	tcpdump -r - -w - <"$FIXTURES/$1.pcapng" >bare.pcap 2>/dev/null
	grep -a -o -E '(CLIENT|SERVER)_[A-Z_0]+ [0-9a-f]{64} [0-9a-f]+' "$FIXTURES/$1.pcapng" >keys
}

@test "every recorded capture gives nginx's access log" {
	for capture in "$FIXTURES"/*.pcapng; do
		netbench analyze "$capture"
		# Over HTTP/1.1, nginx counts its own "100 Continue" as 25 bytes of body.
		assert_equal "$(last "method, substr(url, 9 + instr(substr(url, 10), '/')), http_status,
			body_bytes + iif(method = 'PUT' AND protocol = 'HTTP/1.1', 25, 0)" requests | sort)" \
			"$(cut -d '|' -f 1,2,4,5 "${capture%.*}.log" | sed 's/sig=[^|]*/sig=REDACTED/' | sort)"
		assert_equal "$(last "status, measured, requests_exact, attribution")" "ok|1|1|file"
	done
}

@test "packets, wire bytes and times are tshark's" {
	capture=$FIXTURES/tls13-resumed.pcapng
	netbench analyze "$capture"
	assert_equal "$(last "packets_down, wire_bytes_down, packets_up, wire_bytes_up,
		printf('%.6f', wall_s)")" \
		"$(tshark -r "$capture" -T fields -e tcp.srcport -e tcp.dstport -e ip.len \
			-e frame.time_relative 2>/dev/null | awk '
			NR == 1 { server = $2 }
			{ down = $1 == server; packets[down]++; bytes[down] += $3; end = $4 }
			END { printf "%d|%d|%d|%d|%.6f", packets[1], bytes[1], packets[0], bytes[0], end }')"
	assert_equal "$(last "count(*)" connections "AND connect_s > 0 AND handshake_s > 0")" 2
}

@test "every capture of the corpus gives its listed connections, requests and statuses" {
	need_corpus
	checked=0
	while IFS=$'\t' read -r file keylog _ _ connections requests _ statuses _; do
		keys=()
		[[ $keylog == - ]] || keys=(--keylog "$CORPUS/$keylog")
		# The list is of requests that a client sent; a push is a row of the ledger too.
		[[ $file != */h2c-push.pcap ]] || requests=2
		netbench analyze "$CORPUS/$file" "${keys[@]}" >/dev/null
		found=$(last http_status requests "AND http_status NOT NULL ORDER BY 1" | paste -s -d ,)
		assert_equal "$file $(last connections) $(last 'count(method)' requests) ${found:--}" \
			"$file $connections $requests $statuses"
		checked=$((checked + 1))
	done < <(tail -n +2 "$CORPUS/captures.tsv")
	assert_between "$checked" 30 1000
}

@test "a pipe, a key log, nanoseconds and two interfaces give the same ledger" {
	netbench analyze "$FIXTURES/tls13.pcapng"
	expected=$(ledger) packets=$(last packets_down)
	unbundle tls13
	editcap -F nsecpcap bare.pcap - | netbench analyze - --keylog keys
	assert_equal "$(ledger)" "$expected"
	editcap -C 14 -L -T rawip bare.pcap raw.pcapng
	mergecap -w both.pcapng bare.pcap raw.pcapng
	netbench analyze both.pcapng --keylog keys
	assert_equal "$(ledger)" "$expected"
	assert_equal "$(last packets_down)" "$packets"
}

@test "without keys, requests are estimated and the connection says why" {
	unbundle tls13
	netbench analyze bare.pcap
	assert_equal "$(last "requests, requests_exact")" "11|0"
	assert_equal "$(last "sum(exact)" requests)" 0
	assert_equal "$(last "protocol, opaque_reason" connections)" "opaque|no TLS key was logged for it"
}

@test "secrets and drops at the end of a pcapng count, however far behind" {
	unbundle tls13
	"$PYTHON" "$BATS_TEST_DIRNAME/late_secrets.py" bare.pcap keys >late.pcapng
	netbench analyze late.pcapng
	assert_equal "$(last "count(method)" requests)" 11
	assert_equal "$(last "dropped_packets, requests_exact")" "7|0"
}

@test "a truncated capture gives all before the cut, and a warning" {
	head -c -1500 "$FIXTURES/http1.pcapng" >cut.pcapng
	run -0 --separate-stderr netbench analyze cut.pcapng
	# shellcheck disable=SC2154 # run sets it.
	assert_contains "$stderr" "cut short"
	assert_equal "$(last "requests, requests_exact")" "11|0"
	assert_equal "$(last "sum(complete)" requests)" 10
}

@test "what is no capture, or has a foreign link type, is named as such" {
	run -2 netbench analyze "$FIXTURES/http1.log"
	assert_contains "$output" "http1.log is not a packet capture"
	run -2 netbench analyze /dev/null
	assert_contains "$output" "is empty"
	run -2 netbench analyze missing.pcap
	assert_contains "$output" "cannot read missing.pcap"
	gzip <"$FIXTURES/http1.pcapng" >packed.gz
	run -2 netbench analyze packed.gz
	assert_contains "$output" "zcat"
	editcap -T ieee-802-11 "$FIXTURES/http1.pcapng" radio.pcapng
	run -2 netbench analyze radio.pcapng
	assert_contains "$output" "link type 105 (802.11)"
}
