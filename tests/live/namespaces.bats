# A real link, in network namespaces of the tests' own.
load ../common
load live
load namespaces

setup() {
	common_setup
	need_root
	mkdir www
	head -c 200000 /dev/urandom >www/big
	join_namespaces www || skip "cannot make network namespaces here"
	trust_nginx
}

teardown() {
	remove_namespaces
	common_teardown
}

@test "under ip netns exec, over a link that loses 2%, the ledger equals the log" {
	lose_percent 2
	track_in_client -- curl -s --parallel "${FAR_BASES[@]/%//big?[1-3]}"
	assert_ledger_is_log 12
	assert_equal "$(last attribution)" process
	assert_equal "$(sql 'SELECT sum(retransmits) > 0 FROM connections')" 1
}

@test "--interface leaves out other devices, and refuses one that is down" {
	track_in_client --interface wire -- sh -c "curl -s 127.0.0.1:1; curl -s ${FAR_BASES[0]}/big"
	assert_ledger_is_log 1
	assert_equal "$(last connections)" 1

	as_root ip -n "$CLIENT_NS" link set wire down
	run -2 track_in_client --interface wire -- true
	assert_contains "$output" "'wire' is down"
}

change_link() {
	wait_until test -e waiting
	as_root ip -n "$CLIENT_NS" -batch - <<<"$1"
	touch changed
}

# Tracks a case that downloads only after ip(8) has run the commands in $1.
track_while_link() {
	background change_link "$1"
	track_in_client --interface wire -- sh -c "touch waiting
		until [ -e changed ]; do sleep 0.02; done; curl -s ${FAR_BASES[0]}/big"
}

@test "the capture outlasts its interface going down and up" {
	track_while_link $'link set wire down\nlink set wire up'
	assert_ledger_is_log 1
}

@test "an interface that is removed is an error, and not a run without traffic" {
	run -3 track_while_link $'link set wire down\nlink delete wire'
	assert_contains "$output" 'interface was removed'
	assert_equal "$(last requests)" NULL
}

@test "what a killed download leaves on the wire stays out of the next run" {
	as_root tc -n "$SERVER_NS" qdisc add dev wire root tbf rate 200kbit burst 2kb latency 2s
	track_in_client --repeat 2 -- sh -c "[ -e once ] && exec sleep 0.4; touch once
		curl -s ${FAR_BASES[0]}/big | head -c 1"
	assert_equal "$(last 'packets_down, packets_up, requests_exact')" '0|0|1'
}

@test "every fragment of a datagram is captured" {
	as_root ip -n "$CLIENT_NS" link set lo mtu 1500
	track_in_client --save-pcap saved.pcapng -- "$PYTHON" -I -S "$HERE/sockets.py" fragments 9
	assert_equal "$(capinfos -T -r -c saved.pcapng | cut -f 2)" 6
}
