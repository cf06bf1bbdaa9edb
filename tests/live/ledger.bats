# What only packets can show, and the options that are about them. clients.bats has the clients.
load ../common
load ../nginx
load live

run_tests_beside_witness

@test "without keys requests are estimated, and --keylog makes them exact" {
	local client=(env -u LD_PRELOAD SSLKEYLOGFILE=keys curl -s --http1.1 "$NGINX_HTTPS/small?[1-7]")
	track -- "${client[@]}"
	assert_equal "$(last 'requests, requests_exact')" '7|0'
	wait_until log_has_lines 7
	: >"$NGINX_LOG"
	track --keylog keys -- "${client[@]}"
	assert_ledger_is_log 7
}

@test "time in flight is the waiting, and not the sleeping" {
	start_origin "$BATS_FILE_TMPDIR/www" --latency-ms 50
	track -- curl -s "$ORIGIN/small?[1-10]"
	assert_equal "$(last 'max_concurrency, in_flight_s >= 0.5, in_flight_s <= wall_s')" '1|1|1'
	track -- sh -c "curl -s $ORIGIN/small; sleep 1; curl -s $ORIGIN/small"
	assert_equal "$(last 'max_concurrency, in_flight_s >= 0.1, wall_s - in_flight_s >= 1')" '1|1|1'
	assert_equal "$(sql 'SELECT count(*) FROM requests JOIN results USING (run_id)
		WHERE start_s < 0 OR end_s > total_s')" 0

	# Long enough for all ten to be sent before the first answer, even on a busy machine.
	start_origin "$BATS_FILE_TMPDIR/www" --latency-ms 500
	track -- curl -s --parallel --parallel-immediate "$ORIGIN/small?[1-10]"
	assert_equal "$(last max_concurrency)" 10
	assert_between "$(last in_flight_s)" 0.5 2.5
}

@test "the process that starts a case does not share the ring" {
	# Only a case that stays root may read its parent's maps.
	# shellcheck disable=SC2016 # The case's shell expands it.
	as_root env -u SUDO_UID "$BUILD/netbench" track -- sh -c 'grep -c stack /proc/$PPID/maps; grep -c socket: /proc/$PPID/maps; true'
	assert_equal "$(last stdout_tail)" $'1\n0'
}

@test "--headers-only counts every byte on the wire, and claims no exact requests" {
	track --headers-only -- curl -s --http1.1 "$NGINX_HTTPS/big?[1-4]"
	assert_equal "$(last 'connections, requests_exact, dropped_packets')" '1|0|0'
	assert_between "$(last wire_bytes_down)" 1200000 1500000
}

@test "--save-pcap is private, opens in tshark, and analyzes to the same ledger" {
	track --db other.db --save-pcap saved.pcapng -- curl -s "$NGINX_HTTP/big"
	chmod 644 saved.pcapng
	track --save-pcap saved.pcapng --save-keys -- curl -s -r 5-99 "$NGINX_HTTPS/big?[1-3]" "$NGINX_HTTP/small"
	assert_equal "$(stat -c '%a %u' saved.pcapng)" "600 $EUID"
	netbench analyze saved.pcapng
	for query in 'seq, protocol, method, url, range_start, range_end, http_status, body_bytes, complete,
			exact, round(end_s - start_s, 3) >= 0 FROM requests' \
		'requests, requests_exact, packets_down, packets_up, wire_bytes_down, wire_bytes_up FROM results'; do
		assert_equal "$(sql "SELECT $query WHERE run_id = 2")" "$(sql "SELECT $query WHERE run_id = 1")"
	done

	tshark -n -r saved.pcapng -T fields -e http2.headers.path -e http.request.uri >seen
	assert_equal "$(wc -l <seen)" "$(last 'packets_down + packets_up')"
	assert_equal "$(xargs <seen)" '/big?1 /big?2 /big?3 /small'
}

@test "a saved capture holds all runs, and no keys unless asked" {
	track --repeat 3 --save-pcap saved.pcapng -- curl -s --http1.1 "$NGINX_HTTPS/small"
	run -1 grep -c TRAFFIC_SECRET saved.pcapng
	netbench analyze saved.pcapng
	assert_equal "$(last 'requests, connections, requests_exact')" '3|3|0'
}

@test "dropped packets are counted, and then nothing is called exact" {
	# The case stops the worker, capture thread and all, and downloads more than the ring holds.
	truncate -s 100M "$BATS_FILE_TMPDIR/www/huge"
	cat >case.sh <<-'SH'
		worker=$(awk -F : '$1 == 0 { print $3 }' /proc/self/cgroup)
		for pid in $(pgrep -x netbench); do
			grep -qsx "0::${worker%/runs/*}/worker" "/proc/$pid/cgroup" &&
				grep -qs capture /proc/"$pid"/task/*/comm && worker_pid=$pid
		done
		[ -e stopped-once ] && exec curl -s -o /dev/null -r 0-9 "$1"
		touch stopped-once
		kill -STOP "$worker_pid"
		curl -s -o /dev/null "$1"
		kill -CONT "$worker_pid"
	SH
	run track --repeat 2 --no-backtrace -- sh case.sh "$NGINX_HTTP/huge"
	assert_equal "$(sql 'SELECT dropped_packets > 0, requests_exact FROM results ORDER BY run_id')" $'1|0\n0|1'
}
