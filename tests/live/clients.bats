# Real clients against nginx: from packets and from the probe, the ledger must equal the access log.
load ../common
load ../nginx
load live
load sudoer
load sources

run_tests_with_both_sources

@test "the probe's user has neither sudo nor user namespaces" {
	run -1 as_lab_without_rights sudo -n "$NETBENCH" --version
	run -1 as_lab_without_rights unshare --user true
	assert_equal "$(as_lab_without_rights id -u)" "$LAB_UID"
}

@test "curl: plain, TLS 1.2 and 1.3, HTTP/1.1 and 2, serial and parallel, IPv4 and IPv6" {
	cat >case.sh <<-'SH'
		for options in '--http1.1 --tls-max 1.2' '--http1.1 --tlsv1.3 --parallel' \
			'--http2 --tls-max 1.2' '--http2 --tlsv1.3 --parallel'; do
			curl -s $options -r 10-50009 $(printf '%s/big?[1-5] ' "$@") \
				--next $options $(printf '%s/{small,missing} ' "$@")
		done >/dev/null
	SH
	both_equal_log 112 sh -f case.sh "${BASES[@]}"
	assert_equal "$(cut -d '|' -f 1 probe.rows | uniq -c | xargs)" '84 HTTP/1.1 28 HTTP/2'
}

@test "bodies of many TLS records, whose middle is not decrypted, under each cipher" {
	cat >case.sh <<-'SH'
		for options in --tls13-ciphers\ TLS_{AES_128_GCM_SHA256,AES_256_GCM_SHA384,CHACHA20_POLY1305_SHA256} \
			--tls-max\ 1.2\ --ciphers\ ECDHE-ECDSA-{AES128-GCM-SHA256,CHACHA20-POLY1305}; do
			curl -fs --http1.1 $options "$1/big" "$1/small" "$1/big" >/dev/null || exit
		done
	SH
	both_equal_log 15 bash case.sh "$NGINX_HTTPS"
}

@test "wget" {
	both_equal_log 8 wget -q -O /dev/null --ca-certificate "$NGINX_CA" "${BASES[@]/%//big}" "${BASES[@]/%//small}"
}

@test "Python's urllib, requests and aiohttp" {
	for client in urllib requests aiohttp; do
		both_equal_log 16 "$PYTHON" "$HERE/fetch.py" $client "${BASES[@]}"
	done
}

@test "Node" {
	both_equal_log 16 "$(command -v node)" "$HERE/fetch.mjs" "${BASES[@]}"
}

@test "a Python context made by hand gives its keys through the probe" {
	both_equal_log 8 "$PYTHON" "$HERE/fetch.py" own_context "${SECURE[@]}"
}

@test "uploads: what nginx stored is what was counted, also through sendfile" {
	head -c 3000000 /dev/urandom >upload
	touch "$BATS_FILE_TMPDIR/www/put"
	both_equal_log 4 curl -s -H Expect: "${BASES[@]/*/-Tupload}" "${BASES[@]/%//put}"
	cmp upload "$BATS_FILE_TMPDIR/www/put"
	assert_equal "$(last body_bytes_up)" 12000000
	both_equal_log 1 "${SOCKETS[@]}" put_by_sendfile "$PORT" upload
	assert_equal "$(last body_bytes_up)" "$(stat -c %s "$BATS_FILE_TMPDIR/www/put")"
}

@test "a thousand connections of one request each" {
	both_equal_log 1000 curl -s -H 'Connection: close' "$NGINX_HTTP/small?[1-1000]"
	assert_equal "$(sql 'SELECT DISTINCT connections FROM results')" 1000
}

@test "requests of a grandchild in a session of its own" {
	both_equal_log 1 sh -c "setsid -w sh -c 'curl -s $NGINX_HTTPS/big; true'; true"
}

@test "each run of a batch has its own requests and keys" {
	for source in packets probe; do
		track_with $source --repeat 5 -- curl -s "$NGINX_HTTPS/small?[1-3]"
	done
	assert_equal "$(sql 'SELECT requests, connections, requests_exact, count(*) FROM results GROUP BY 1, 2, 3')" '3|1|1|10'
}

@test "a connection within the case is listed, and left out of the figures" {
	both_equal_log 1 "${SOCKETS[@]}" talk_to_self "$PORT"
	assert_equal "$(sql 'SELECT internal FROM connections ORDER BY run_id, connection' | xargs)" '1 0 1 0'
	assert_equal "$(sql 'SELECT DISTINCT connections FROM results')" 1
}

@test "the same seeded faults give the same rows" {
	cat >suite.json <<-'JSON'
		{"origin": {"root": "{here}/www", "tls": true, "seed": 7, "faults": {"error_503": 0.2, "truncate": 0.2}},
		 "cases": [{"name": "get", "command": ["sh", "-c", "curl -s --http1.1 '{origin}/big?[1-40]' >/dev/null; true"]}]}
	JSON
	cp -r "$BATS_FILE_TMPDIR/www" .
	for source in packets probe; do
		track_with $source suite.json
		of_last requests 'seq, connection, substr(url, -5), http_status, body_bytes, complete, ended_by' >$source.rows
	done
	diff packets.rows probe.rows
	grep -q '|503|' probe.rows
	grep -q '|0|server$' probe.rows
}

@test "a static client is exact in the packets, and the probe says that it cannot see it" {
	local client=(busybox wget -q -O /dev/null "$NGINX_HTTP/big")
	track_with packets -- "${client[@]}"
	assert_ledger_is_log 1
	run -0 track_with probe -- "${client[@]}"
	assert_contains "$(xargs <<<"$output")" 'cannot see busybox, which is linked statically'
	assert_contains "$(xargs <<<"$output")" 'sudo netbench track'
	refute_contains "$output" ≥
	assert_equal "$(last 'requests, connections, body_bytes_down, requests_exact')" 'NULL|NULL|NULL|0'

	track_with probe -- sh -c "curl -s -o /dev/null $NGINX_HTTP/small; ${client[*]}"
	assert_equal "$(last 'requests, requests_exact')" '1|0'
}

@test "without keys, HTTP/2 gets only a bound that holds, and no finding from it" {
	for source in packets probe; do
		run -0 track_with $source -- env -u NODE_OPTIONS -u SSLKEYLOGFILE "$(command -v node)" "$HERE/http2.mjs" "$NGINX_HTTPS" 100
		assert_equal "$(last 'requests, requests_exact, max_concurrency, in_flight_s')" '1|0|NULL|NULL'
		assert_contains "$output" ≥1
		assert_equal "$(of_last findings rule "rule IN ('serial', 'tiny-reads', 'duplicate', 'latency-bound')")" ''
	done
}
