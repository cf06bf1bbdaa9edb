# Whose packets count: the kernel's pick, filters and interfaces.
load ../common
load ../nginx
load live

run_tests_beside_witness

hammer() {
	background curl -s --rate 300/s -H 'Connection: close' "$NGINX_HTTP/small?stranger[1-6000]" >/dev/null
	wait_until log_has_lines 1
}

@test "a stranger hammering the same server changes no figure" {
	local client=(curl -s --rate 50/s "$NGINX_HTTP/small?[1-10]")
	local figures='requests, requests_exact, connections, body_bytes_down, body_bytes_up, max_concurrency'
	track -- "${client[@]}"
	alone=$(last "$figures")
	: >"$NGINX_LOG"
	hammer
	track --save-pcap saved.pcapng -- "${client[@]}"
	assert_equal "$(last "$figures")" "$alone"
	assert_equal "$alone" '10|1|1|1000|0|1'
	run -1 grep -c stranger saved.pcapng

	track -- sleep 0.1
	assert_equal "$(last 'requests, connections, packets_down, packets_up, requests_exact')" '0|0|0|0|1'
}

@test "a stranger who reuses the case's ports is not the case" {
	source_port=$(free_port)
	background "${SOCKETS[@]}" reuse_ports "$PORT" "$source_port"
	track -- "${SOCKETS[@]}" use_ports "$PORT" "$source_port"
	[[ -e stranger-done ]]
	assert_equal "$(sql 'SELECT substr(url, -10) FROM requests')" 'small?case'
	assert_equal "$(sql 'SELECT transport FROM connections ORDER BY 1')" $'tcp\nudp'
	assert_equal "$(sql "SELECT wire_bytes_up FROM connections WHERE transport = 'udp'")" 38
}

@test "--filter narrows the case's packets, and never adds a stranger's" {
	hammer
	track --filter "tcp port $PORT" -- curl -s --rate 50/s "$NGINX_HTTP/small?[1-3]" "$NGINX_HTTPS/big"
	assert_equal "$(last 'attribution, requests, connections, body_bytes_down')" 'process|3|1|300'
}

@test "--interface picks the device" {
	track --interface lo -- curl -s "$NGINX_HTTP/big"
	assert_ledger_is_log 1
}

@test "the capture thread is not real-time where the kernel would kill it for staying busy" {
	cat >case.sh <<-'SH'
		tree=$(findmnt -n -f -t cgroup2 -o TARGET)$(sed -n 's,^0::\(.*\)/runs/.*,\1,p' /proc/self/cgroup)
		until ps -L -o comm=,cls=,ni= -p "$(xargs <"$tree/worker/cgroup.procs")" |
			grep -E '^capture +(FF|TS +-20)'; do sleep 0.02; done
	SH
	as_root prlimit --rttime=200000 "$BUILD/netbench" track --timeout 20 -- sh case.sh
	assert_equal "$(last stdout_tail | xargs)" 'capture TS -20'
}

@test "a bad interface, filter, key log or capture file is refused before anything runs" {
	refused() {
		run -2 track "${@:2}" -- touch ran
		assert_contains "$output" "$1"
		assert_equal "${#lines[@]}" 1
		[[ ! -e ran ]]
	}
	refused "there is no network interface 'nonesuch0'" --interface nonesuch0
	refused "bad --filter 'tcp prot 80'" --filter 'tcp prot 80'
	for filter in inbound 'tcp or outbound' 'ifindex 1' vlan 'ether host 2:0:0:0:0:1'; do
		refused "bad --filter '$filter'" --filter "$filter"
	done
	refused '--filter is empty' --filter ' '
	refused 'not a regular file' --keylog .
	refused 'cannot write no/such.pcapng' --save-pcap no/such.pcapng
	echo precious >notes
	refused 'notes exists and is not a packet capture' --save-pcap notes
	assert_equal "$(cat notes)" precious
}

@test "without BPF, --filter picks the packets, each of them once" {
	track_without_bpf --filter "tcp port $PORT" --repeat 2 -- curl -s "$NGINX_HTTP/big" "$NGINX_HTTPS/small"
	assert_equal "$(sql 'SELECT DISTINCT attribution, requests, requests_exact, body_bytes_down FROM results')" \
		'filter|1|1|300000'
	assert_between "$(last wire_bytes_down)" 300000 450000
}

@test "without BPF, the origin's port picks the packets" {
	cat >suite.json <<-JSON
		{"origin": {"root": "$BATS_FILE_TMPDIR/www", "tls": true},
		 "cases": [{"name": "get", "repeat": 2, "command": ["curl", "-s", "{origin}/big"]}]}
	JSON
	hammer
	track_without_bpf suite.json
	assert_equal "$(sql 'SELECT DISTINCT attribution, requests, requests_exact, connections FROM results')" \
		'filter|1|1|1'
}

@test "without BPF, an origin or a filter, --capture packets says what to pass and runs nothing" {
	run -3 track_without_bpf --capture packets -- touch ran
	assert_contains "$output" --filter
	assert_equal "${#lines[@]}" 1
	[[ ! -e ran ]]
}
