# What the ledger says of why a request was slow or failed, from packets and from the probe alike.
# A busy machine only lengthens a wait, so each is checked from below, or against a longer one.
load ../common
load ../nginx
load live
load sudoer
load sources

run_tests_with_both_sources

start_awkward() {
	local chosen
	chosen=$(free_port)
	AWKWARD=http://127.0.0.1:$chosen
	background "$PYTHON" -I -S "$HERE/awkward.py" serve "$chosen"
	wait_until test -e listening
}

# scene_gives COLUMNS EXPECTED SCENE
scene_gives() {
	both_give requests "$1" "$2" "$PYTHON" -I -S "$HERE/awkward.py" "$3" "${AWKWARD##*:}"
}

@test "a connection that is refused, or never answered" {
	start_awkward
	chosen=$(free_port)
	both_give connections 'peer, failure' "127.0.0.1:$chosen|refused" curl -s "http://127.0.0.1:$chosen"
	both_give connections 'failure, end_s - start_s > 0.15, connect_s' 'unanswered|1|NULL' \
		curl -s --connect-timeout 0.5 "${AWKWARD/.1:/.2:}"
	both_give connections 'failure, connect_s >= 0' 'NULL|1' curl -s "$AWKWARD/small"
}

@test "a TLS handshake that fails" {
	for version in 1.2 1.3; do
		both_give connections 'failure, failure_detail IS NOT NULL' 'tls|1' \
			curl -s --tls-max $version --cacert /etc/ssl/certs/ca-certificates.crt "$NGINX_HTTPS/small"
		both_give connections 'failure, handshake_s > 0' 'NULL|1' curl -s --tls-max $version "$NGINX_HTTPS/small"
	done
	both_give connections failure tls curl -s "${NGINX_HTTP/http/https}/small"
}

@test "a look-up has a row, and its time goes to the connection that needed it" {
	both_give 'connections' "transport, server_name, lookup_s > 0, failure" $'lookup|localhost|1|NULL\ntcp|localhost|1|NULL' \
		wget -4 -q -O /dev/null "http://localhost:$PORT/small"
	both_give connections 'transport, server_name, failure' 'lookup|nowhere.invalid|lookup' curl -s http://nowhere.invalid/
	assert_equal "$(last 'requests, connections')" '0|0'
}

@test "a wait for 100 Continue" {
	start_awkward
	local put=(curl -s -T "$HERE/fetch.py" -H 'Expect: 100-continue')
	both_give requests 'continue_wait_s > 0.2, sent_s - start_s > 0.2' '1|1' \
		"${put[@]}" --expect100-timeout 0.4 "$AWKWARD/small"
	both_give requests 'continue_wait_s < 10, http_status' '1|200' "${put[@]}" --expect100-timeout 20 "$AWKWARD/continue"
	both_give requests continue_wait_s NULL curl -s -T "$HERE/fetch.py" -H Expect: "$AWKWARD/small"
}

@test "time spent sending is told from time spent waiting" {
	start_awkward
	scene_gives 'body_bytes_up, sent_s - start_s > 0.3, response_start_s >= sent_s' '2000|1|1' send_slowly
	both_give requests 'response_start_s - sent_s > 0.2' 1 curl -s -T "$HERE/fetch.py" -H Expect: "$AWKWARD/late"
}

@test "a body that the client is slow to take is told from one that is slow to come" {
	start_awkward
	scene_gives 'complete, unread_s > 0.1' '1|1' read_slowly
	both_give requests 'end_s - start_s > 0.39, coalesce(unread_s, 0) < (end_s - start_s) / 2' '1|1' curl -s "$AWKWARD/trickle"
}

@test "a response is timed as it arrives, and not as it is read" {
	start_awkward
	scene_gives 'complete, end_s - start_s < 1.9' '1|1' read_late
}

@test "an HTTP/2 window that the server uses up" {
	local client=("$(command -v node)" "$HERE/http2.mjs" "$NGINX_HTTPS" 1)
	both_give 'requests JOIN connections USING (run_id, connection)' 'window_bytes, window_wait_s > 0' '8192|1' "${client[@]}" 8192
	both_give 'requests JOIN connections USING (run_id, connection)' 'window_bytes, coalesce(window_wait_s, 0) > 0' 'NULL|0' "${client[@]}"
}

@test "which side broke a request off" {
	start_awkward
	local columns='http_status, content_length, body_bytes, complete, ended_by'
	both_give requests "$columns" '200|1000|500|0|server' curl -s "$AWKWARD/cut"
	both_give requests "$columns" 'NULL|NULL|0|0|server' curl -s "$AWKWARD/drop"
	scene_gives "$columns" '200|1000|500|0|client' leave
	both_give requests "$columns" '200|1000|1000|1|NULL' curl -s "$AWKWARD/small"
}

@test "a request that waits while more connections pass than any table holds keeps its bytes" {
	start_awkward
	for source in packets probe; do
		rm -f crowd-passed
		track_with $source --no-profile -- "$PYTHON" -I -S "$HERE/awkward.py" wait_in_crowd "${AWKWARD##*:}"
		assert_equal "$(last 'requests, requests_exact, body_bytes_down, connections')" '1|1|1000|70001'
	done
}
